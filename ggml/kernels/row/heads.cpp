// Runs pipelines that only norm, weigh and turn heads. A work-item loads its four columns of
// several neighbouring heads at once, and these share their weights, angles and row of the cache.
#include "kernels/row/head_rope.hpp"
#include "kernels/row/row.hpp"
#include "kernels/row/row_access.hpp"

namespace tandem::ggml::tuned {
namespace {

struct heads_kernel {
  static constexpr std::uint32_t sub_groups = row_group_size / lanes;
  static constexpr std::uint32_t residents = 2;
  static constexpr std::uint32_t local_bytes = exchange_bytes + row_group_size * sizeof(float4);

  pipeline_bundle work;
  bool rehearses;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    ext::release_successor();
    after_rehearsal(rehearses, [&](bool is_real) {
      run_heads(item, local, is_real);
      if (!is_real)
        sycl::group_barrier(item.get_group());
    });
  }

private:
  void run_heads(sycl::nd_item<1> item, std::uint8_t *local, bool is_real) const {
    const pipeline &program = program_of(work, item);
    const pipeline_stage &stage = work.stages[program.first_stage];
    const access &source = work.accesses[stage.source],
                 &result = work.accesses[program.destination];
    row_team team(item, program, local);
    // Past the end of the row, it reads the start.
    const bool is_inside = 4 * team.member() < team.share_of(program.length);
    const std::uint32_t column = is_inside ? 4 * team.member() : 0;
    const auto own_floats = [&](const access &memory) {
      return reinterpret_cast<const float *>(team.address(memory)) + column;
    };
    const float *const heads = own_floats(source);
    const float *const weights = stage.factor_form == operand_form::float4s
                                     ? own_floats(work.accesses[stage.factor])
                                     : nullptr;
    const std::uint8_t *const row_index =
        program.destination_row == no_operand
            ? nullptr
            : team.address(work.accesses[program.destination_row]);
    std::uint8_t *const first_row = team.address(result);
    head_rope rope;
    if (stage.rotates)
      rope.prepare(team, work, program);
    ext::compute_now(heads);
    ext::compute_now(first_row);
    if (is_real)
      ext::wait_for_predecessor();

    float4 values[pipeline::longest_run];
#pragma unroll
    for (std::uint32_t i = 0; i < pipeline::longest_run; ++i)
      values[i] = i < program.run
                      ? *reinterpret_cast<const float4 *>(heads + product(i, source.stride[1]))
                      : float4{};
    const float4 factors =
        weights != nullptr ? *reinterpret_cast<const float4 *>(weights) : float4{{1, 1, 1, 1}};
    const std::uint32_t row =
        row_index != nullptr ? *reinterpret_cast<const std::uint32_t *>(row_index) : 0;
    if (stage.rotates) {
      rope.load();
      rope.find_angles(work.ropes[program.rope].magnitude);
    }
    const bool stores = is_real && is_inside && !team.is_spare() &&
                        (row_index == nullptr || row < result.index_limit);
    std::uint8_t *place = first_row + product(row, result.step) * result.block_bytes;

#pragma nounroll
    for (std::uint32_t left = program.run; left > 0; --left) {
      float4 x = values[0];
#pragma unroll
      for (std::uint32_t i = 1; i < pipeline::longest_run; ++i)
        values[i - 1] = values[i];
      float scale = 1;
      if (stage.norm != opcode::map) {
        const float squares =
            x.at[0] * x.at[0] + x.at[1] * x.at[1] + (x.at[2] * x.at[2] + x.at[3] * x.at[3]);
        scale = norm_scale(stage.norm, team.reduce(is_inside ? squares : 0, false),
                           static_cast<float>(program.length), stage.epsilon);
      }
      // A copy keeps its bits, which may be an integer's.
      if (stage.norm != opcode::map || stage.computes) {
#pragma unroll
        for (std::uint32_t j = 0; j < 4; ++j)
          x.at[j] = x.at[j] * scale * factors.at[j] * stage.scale + stage.offset;
      }
      if (stage.rotates)
        rope.apply(team, reinterpret_cast<float4 *>(local + exchange_bytes) + item.get_local_id(0),
                   x);
      if (stores)
        write_aligned(result, place, column, x);
      place += product(result.block_bytes, result.stride[1]);
    }
  }
};

} // namespace

void enqueue_heads(stream &stream, const pipeline_bundle &work, bool rehearses) {
  launch(stream.queue(), work.groups, heads_kernel::local_bytes, heads_kernel{work, rehearses});
}

} // namespace tandem::ggml::tuned
