#include "driver/vulkan/program.hpp"

#include "base/arithmetic.hpp"
#include "base/object_file.hpp"
#include "driver/image.hpp"
#include "driver/vulkan/batches.hpp"

#include <bit>

namespace tandem::driver::vulkan {
namespace {

constexpr uint32_t local_alignment = 128, word_bytes = sizeof(uint32_t);

} // namespace

program::program(context &owner, const tandem_device_info &info, const tandem_kernel &kernel,
                 const tandem_image &image, const std::function<uint32_t()> &features)
    : basic_program(info), m_owner(owner), m_kernel(kernel),
      m_own_local_bytes(round_up(image.static_local_bytes, local_alignment)) {
  if (m_own_local_bytes > info.local_memory_bytes)
    throw error(TANDEM_ERROR_KERNEL_NOT_SUPPORTED, "kernel ", kernel.name, " has ",
                m_own_local_bytes, " bytes of local variables, and ", info.name, " offers ",
                info.local_memory_bytes);
  const std::string code = image_code(image);
  const vulkan_code_view parts = read_vulkan_code(code);
  m_code = parts.header;
  if (const uint32_t width = m_code.sub_group_size;
      (width & (width - 1)) != 0 || (width & ~info.sub_group_sizes) != 0)
    throw error(TANDEM_ERROR_KERNEL_NOT_SUPPORTED, "kernel ", kernel.name, " needs sub-groups of ",
                width, ", which ", info.name, " does not offer");
  spirv_words module(parts.module.size() / word_bytes);
  parts.module.copy(reinterpret_cast<char *>(module.data()), std::span(module).size_bytes());
  m_shader.emplace(owner, adapt_module(module, owner.facts, kernel.name));
  if (has(TANDEM_VULKAN_ASKS_FOR_FEATURES))
    m_features = features();
  if (!parts.constants.empty())
    upload_constants(std::string(parts.constants), parts.pointers);

  const device_facts &facts = owner.facts;
  const bool is_bounded = has(TANDEM_VULKAN_USES_SUB_GROUPS) && facts.chooses_sub_groups();
  set_limits(is_bounded ? uint64_t{facts.v13.maxComputeWorkgroupSubgroups} * facts.most_sub_group
                        : 0,
             m_own_local_bytes);
}

void program::upload_constants(std::string bytes, std::string_view pointers) {
  m_constants = m_owner.allocate_constants(bytes);
  for (size_t at = 0; const auto offset = read_record<uint32_t>(pointers, at); at += word_bytes) {
    const uint64_t pointer =
        read_record<uint64_t>(bytes, *offset).value() + as_bits(m_constants.get());
    std::memcpy(&bytes[*offset], &pointer, sizeof pointer);
  }
  batch_queue queue(m_owner);
  const place start = m_owner.memory.find(m_constants.get());
  for (uint64_t done = 0; done < bytes.size(); done += chunk_bytes.back()) {
    const uint64_t count = std::min(bytes.size() - done, chunk_bytes.back());
    const place staged = queue.open().stage(count);
    bytes.copy(staged.within->mapped() + staged.offset, count, done);
    queue.open().copy({start + done, 0}, {staged, 0}, count);
    queue.finish();
  }
}

// Each shape is compiled anew, so there are few, whatever the range.
extent program::range_group(const extent &global_size) const {
  extent shape{1, 1, 1};
  if (m_kernel.form == TANDEM_FORM_SINGLE_TASK)
    return shape;
  uint64_t items = std::bit_floor(std::min<uint64_t>(max_group_size(), 256));
  for (uint32_t axis = 0; axis < m_kernel.dimensions; ++axis) {
    shape[axis] =
        axis + 1 == m_kernel.dimensions ? items : std::bit_ceil(std::min(global_size[axis], items));
    items /= shape[axis];
  }
  return shape;
}

tandem_vulkan_specialization program::specialize(const launch &work) const {
  const device_facts &facts = m_owner.facts;
  const auto items = static_cast<uint32_t>(group_items(work));
  const uint32_t width =
      m_code.sub_group_size != 0 ? m_code.sub_group_size : facts.usual_sub_group_size();
  uint32_t hardware = std::max(width, facts.least_sub_group);
  while (hardware < facts.most_sub_group &&
         divide_up(items, hardware) > facts.v13.maxComputeWorkgroupSubgroups)
    hardware *= 2;
  if (hardware != width && (m_kernel.traits & TANDEM_KERNEL_USES_TILES) != 0)
    throw error(TANDEM_ERROR_ND_RANGE, "kernel ", m_kernel.name, " has groups of ", items, ", and ",
                facts.properties.deviceName, " allows ",
                width * facts.v13.maxComputeWorkgroupSubgroups, " where they multiply tiles");
  // Sizes that are close share a pipeline.
  const uint64_t step = std::max<uint64_t>(std::bit_floor(work.local_bytes) / 8, local_alignment);
  const auto local =
      static_cast<uint32_t>(std::min(round_up(work.local_bytes, step), max_local_bytes()));
  const auto [x, y, z] = work.local_size;
  tandem_vulkan_specialization values{items,
                                      {x, y, z},
                                      std::max(local + m_own_local_bytes, 16U),
                                      local,
                                      width,
                                      hardware,
                                      m_features,
                                      facts.matrix_depth,
                                      {}};
  for (uint32_t index = 0; index < m_code.specialized_count; ++index)
    values.words[index] = word_of_object(work, m_code.specialized[index]);
  return values;
}

uint32_t program::word_of_object(const launch &work, uint16_t parameter) const {
  const std::string_view object(static_cast<const char *>(work.object), m_kernel.object_bytes);
  uint32_t word = 0;
  if (const size_t offset = size_t{parameter} * word_bytes - TANDEM_VULKAN_OBJECT_OFFSET;
      offset < object.size())
    object.copy(reinterpret_cast<char *>(&word), word_bytes, offset);
  return word;
}

VkPipeline program::pipeline_for(const launch &work) const {
  const tandem_vulkan_specialization values = specialize(work);
  const std::lock_guard lock(m_mutex);
  owned<VkPipeline> &pipeline = m_pipelines[std::bit_cast<pipeline_key>(values)];
  if (!pipeline)
    pipeline = m_shader->compile(
        values, has(TANDEM_VULKAN_USES_SUB_GROUPS) ? values.hardware_sub_group_size : 0);
  if (!pipeline)
    throw error(TANDEM_ERROR_BUILD, "the Vulkan driver of ", m_owner.facts.properties.deviceName,
                " could not compile kernel ", m_kernel.name, " for groups of ", values.group_items);
  return pipeline.get();
}

size_t program::pipeline_count() const {
  const std::lock_guard lock(m_mutex);
  return m_pipelines.size();
}

void program::pass(command_list &commands, tandem_vulkan_launch &details,
                   const launch &work) const {
  const std::string_view first(reinterpret_cast<const char *>(&details), sizeof details);
  const std::string_view object(static_cast<const char *>(work.object), m_kernel.object_bytes);
  if (has(TANDEM_VULKAN_PARAMETERS_IN_BUFFER)) {
    const place bound = commands.bind_parameters(TANDEM_VULKAN_OBJECT_OFFSET + object.size());
    details.parameters = bound.within->address() + bound.offset;
    char *start = bound.within->mapped() + bound.offset;
    first.copy(start, first.size());
    object.copy(start + TANDEM_VULKAN_OBJECT_OFFSET, object.size());
    return;
  }
  std::array<uint32_t, TANDEM_VULKAN_PUSHED_WORDS> words{};
  for (uint32_t index = 0; index < m_code.pushed_count; ++index) {
    const size_t offset = size_t{m_code.pushed[index]} * word_bytes;
    if (offset < first.size())
      first.copy(reinterpret_cast<char *>(&words[index]), word_bytes, offset);
    else
      words[index] = word_of_object(work, m_code.pushed[index]);
  }
  commands.push(std::as_bytes(std::span(words).first(m_code.pushed_count)));
}

void program::record(command_list &commands, const launch &work,
                     tandem_vulkan_output *output) const {
  VkPipeline pipeline = pipeline_for(work);
  const auto [x, y, z] = work.local_size;
  tandem_vulkan_launch details{{},
                               {{x, y, z}, &m_owner.failure().aborted},
                               m_constants.get(),
                               output,
                               static_cast<uint32_t>(m_owner.memory.bias() >> 32),
                               0};
  const uint32_t *most = m_owner.facts.properties.limits.maxComputeWorkGroupCount;
  for_each_part(work, {most[0], most[1], most[2]},
                [&](const tandem_frame &frame, const std::array<uint32_t, 3> &groups) {
                  details.frame = frame;
                  pass(commands, details, work);
                  commands.dispatch(pipeline, groups);
                });
}

} // namespace tandem::driver::vulkan
