// Runs pipelines. A work-item keeps `Width` float4s of its row in registers.
#include "kernels/row/cache_rows.hpp"
#include "kernels/row/head_rope.hpp"
#include "kernels/row/row.hpp"
#include "kernels/row/row_access.hpp"
#include "program/evaluate.hpp"
#include "tile/addressable.hpp"

#include <sycl/ext/tandem/cache.hpp>

namespace tandem::ggml::tuned {
namespace {

/// What a kernel has code for, besides the usual.
enum class extra : std::uint8_t {
  none,
  rope,
  caches, ///< and RoPE
  pairs,
  series,
  irregular, ///< and series, and pairs as any other strides
};

template <std::uint32_t Width, extra Extra> class pipeline_run {
  static constexpr bool writes_caches = Extra == extra::caches;
  static constexpr bool has_rope = Extra == extra::rope || writes_caches;
  static constexpr bool is_irregular = Extra == extra::irregular;
  static constexpr bool has_series = Extra == extra::series || is_irregular;

public:
  pipeline_run(const pipeline_bundle &bundle, sycl::nd_item<1> item, std::uint8_t *local,
               bool is_real)
      : m_bundle(bundle), m_is_real(is_real), m_program(program_of(bundle, item)),
        m_team(item, m_program, local, Extra == extra::series ? m_program.strands : 1),
        m_end(m_team.share_of(m_program.length)),
        m_exchange(reinterpret_cast<float4 *>(local + exchange_bytes) + item.get_local_id(0)) {
#pragma unroll
    for (std::uint32_t i = 0; i < Width; ++i)
      m_columns[i] = column(i) < m_end ? column(i) : 0;
  }

  // A stage's addresses are worked out while the kernel before, or the stage before, still waits
  // for memory.
  void run() {
    const bool rotates = has_rope && m_program.positions != no_operand;
    if (rotates)
      m_rope.prepare(m_team, m_bundle, m_program);
#pragma nounroll
    for (std::uint32_t row = 0; row < (has_rope ? m_program.run : 1);
         ++row, m_team.go_to_next_row())
      run_row(rotates, /*is_first=*/row == 0);
  }

private:
  void run_row(bool rotates, bool is_first) {
    const access &destination = m_bundle.accesses[m_program.destination];
    std::uint8_t *const first_row = m_team.address(destination);
    const float *row_index =
        m_program.destination_row == no_operand ? nullptr : row_of(m_program.destination_row);
    std::uint32_t index = m_program.first_stage;
    stage_memory memory = memory_of(m_bundle.stages[index]);

    std::uint32_t row = 0;
#pragma nounroll
    for (; index < m_program.end_stage; is_first = false) {
      if (is_first) {
        for (const float *each : {memory.source.row, memory.factor.row, memory.addend.row})
          ext::compute_now(each);
        ext::compute_now(first_row);
        if (m_is_real)
          ext::wait_for_predecessor();
        if (rotates)
          m_rope.load();
      }
      if (row_index != nullptr)
        row = sycl::bit_cast<std::uint32_t>(*row_index);
      const pipeline_stage &stage = m_bundle.stages[index++];
      if (memory.keeps) {
#pragma unroll
        for (std::uint32_t i = 0; i < Width; ++i)
          kept(i) = m_x[i];
      }
      // A wide combination has no registers to spare for the other operands.
      float scalar = Width > 1 ? read_source(stage, memory) : 0;
      const operand factor = read_factor(stage, memory.factor),
                    addend = read(memory.addend, stage.addend, -0.0F);
      if constexpr (Width == 1)
        scalar = read_source(stage, memory);
      if (index < m_program.end_stage)
        memory = memory_of(m_bundle.stages[index]);
      if (is_first && rotates)
        m_rope.find_angles(m_bundle.ropes[m_program.rope].magnitude);
      if (stage.source_form == operand_form::scalar)
        for_elements([&](std::uint32_t i, std::uint32_t j) { m_x[i].at[j] = scalar; });
      compute(stage, factor, addend);
    }
    const bool stores =
        m_is_real && !m_team.is_spare() && (row_index == nullptr || row < destination.index_limit);
    std::uint8_t *const own = first_row + product(row, destination.step) * destination.block_bytes;
    if (writes_caches && !is_float(destination.type))
      store_quantised(m_team, destination.type, m_x[0],
                      stores && column(0) < m_end ? own : nullptr);
    else if (stores)
      store_row(destination, own);
  }

  using values = float4[Width];

  struct place {
    const float *row;
    operand_form form;
  };
  struct stage_memory {
    place source, factor, addend;
    combination terms;
    short_series taps;
    const std::int32_t *index;
    bool keeps;
  };
  /// One of the two is neutral. Spreading a scalar at once would wait for it.
  struct operand {
    values vector;
    float scalar;
  };

  [[nodiscard]] std::uint32_t column(std::uint32_t i) const {
    return 4 * (m_team.member() + i * m_team.size());
  }

  [[nodiscard]] float4 &kept(std::uint32_t i) const { return m_exchange[(1 + i) * row_group_size]; }

  template <class Visit> static void for_elements(Visit visit) {
#pragma unroll
    for (std::uint32_t i = 0; i < 4 * Width; ++i)
      visit(i / 4, i % 4);
  }

  [[nodiscard]] const float *row_of(operand_id id) const {
    return reinterpret_cast<const float *>(m_team.address(m_bundle.accesses[id]));
  }

  [[nodiscard]] short_series taps_of(const pipeline_stage &stage) const {
    return short_series::of(m_team, stage.sum, stage.count, m_bundle.accesses + stage.source,
                            m_columns[0]);
  }

  [[nodiscard]] stage_memory memory_of(const pipeline_stage &stage) const {
    const auto place_of = [&](operand_id id, operand_form form) {
      return place{form > operand_form::kept ? row_of(id) : nullptr, form};
    };
    stage_memory found{place_of(stage.source, stage.source_form),
                       place_of(stage.factor, stage.factor_form),
                       place_of(stage.addend, stage.addend_form),
                       {},
                       {},
                       nullptr,
                       stage.keeps};
    const access *const tables = m_bundle.accesses + stage.source;
    if (has_series && Width == 1 && stage.source_form == operand_form::series)
      found.taps = taps_of(stage);
    if (!has_rope && stage.source_form == operand_form::combination)
      found.terms = {found.source.row, row_of(stage.source + 1), tables[0].step, tables[1].step,
                     stage.sum.terms};
    if (!has_rope && stage.gathers)
      found.index = &m_team.index_of(tables[0]);
    return found;
  }

  /// Leaves `into` as it is for a scalar, which it returns.
  float read(const place &from, operand_id id, values &into, float otherwise) const {
    if (from.form == operand_form::float4s) {
#pragma unroll
      for (std::uint32_t i = 0; i < Width; ++i)
        into[i] = *reinterpret_cast<const float4 *>(from.row + m_columns[i]);
    }
    if (is_irregular && from.form >= operand_form::irregular) {
      const access &memory = m_bundle.accesses[id];
#pragma unroll
      for (std::uint32_t j = 0; j < 4; ++j) {
        const std::uint32_t at = std::min(m_columns[0] + j, m_end - 1);
        into[0].at[j] = from.row[product(quotient(at, memory.repeats), memory.stride[0])];
      }
    }
    if (Extra == extra::pairs && from.form >= operand_form::doubled) {
#pragma unroll
      for (std::uint32_t i = 0; i < Width; ++i)
        into[i] = every_second(from.row, m_columns[i], from.form == operand_form::doubled);
    }
    return from.form == operand_form::scalar ? *from.row : otherwise;
  }

  [[nodiscard]] operand read(const place &from, operand_id id, float neutral) const {
    operand found;
#pragma unroll
    for (std::uint32_t i = 0; i < Width; ++i)
      found.vector[i] =
          from.form == operand_form::kept ? kept(i) : float4{{neutral, neutral, neutral, neutral}};
    found.scalar = read(from, id, found.vector, neutral);
    return found;
  }

  [[nodiscard]] operand read_factor(const pipeline_stage &stage, const place &from) const {
    operand found = read(from, stage.factor, 1);
    if (!has_rope && from.form == operand_form::repeated) {
      const int shift = std::countr_zero(m_bundle.accesses[stage.factor].repeats);
      for_elements([&](std::uint32_t i, std::uint32_t j) {
        found.vector[i].at[j] = from.row[m_columns[i] >> shift];
      });
    }
    return found;
  }

  /// One float4 after the other, as the addresses of all would not fit in registers.
  void add_up(short_series taps) {
#pragma nounroll
    for (std::uint32_t next = 1; next <= Width; ++next) {
#pragma unroll
      for (std::uint32_t i = 1; i < Width; ++i)
        m_x[i - 1] = m_x[i];
      m_x[Width - 1] = taps.add_up();
      taps.advance(column(next) < m_end ? 4 * m_team.size() : 0);
    }
  }

  float read_source(const pipeline_stage &stage, const stage_memory &memory) {
    place from = memory.source;
    const access *const tables = m_bundle.accesses + stage.source;
    if (!has_rope && from.form == operand_form::combination) {
      constexpr std::uint32_t batch = Extra >= extra::pairs || Width > 4 ? 2 : Width == 1 ? 8 : 4;
      memory.terms.template add_up<batch>(m_columns, m_x);
      return 0;
    }
    if (has_series && from.form == operand_form::series) {
      add_up(Width == 1 ? memory.taps : taps_of(stage));
      return 0;
    }
    if (!has_rope && memory.index != nullptr) {
      const auto index = static_cast<std::uint32_t>(*memory.index);
      from = {from.row + product(index, tables->step),
              index < tables->index_limit ? from.form : operand_form::absent};
      for_elements([&](std::uint32_t i, std::uint32_t j) { m_x[i].at[j] = 0; });
    }
    return read(from, stage.source, m_x, 0);
  }

  void normalise(const pipeline_stage &stage) {
    const auto count = static_cast<float>(m_program.length);
#pragma nounroll
    for (bool centres = stage.norm == opcode::standard_norm;; centres = false) {
      float totals[4] = {};
      for_elements([&](std::uint32_t i, std::uint32_t j) {
        const float x = column(i) + (is_irregular ? j : 0) < m_end ? m_x[i].at[j] : 0;
        totals[j] += x * (centres ? 1 : x);
      });
      const float total = m_team.reduce(totals[0] + totals[1] + (totals[2] + totals[3]), false);
      const float scale = centres ? 1 : norm_scale(stage.norm, total, count, stage.epsilon);
      const float shift = centres ? -total * sycl::native::recip(count) : 0;
      for_elements(
          [&](std::uint32_t i, std::uint32_t j) { m_x[i].at[j] = m_x[i].at[j] * scale + shift; });
      if (!centres)
        break;
    }
  }

  void compute(const pipeline_stage &stage, const operand &factor, const operand &addend) {
    if (stage.norm != opcode::map)
      normalise(stage);
    // A copy keeps its bits, which may be an integer's.
    if (stage.computes) {
      const float scale = stage.scale * factor.scalar, offset = stage.offset + addend.scalar;
      for_elements([&](std::uint32_t i, std::uint32_t j) {
        m_x[i].at[j] =
            m_x[i].at[j] * factor.vector[i].at[j] * scale + (offset + addend.vector[i].at[j]);
      });
    }
    if (stage.quick.exists()) {
#pragma unroll
      for (float4 &four : m_x)
        apply(stage.quick, four.at);
    }
    if (is_irregular && stage.function != unary_function::identity)
      apply(stage.function, m_x[0].at, stage.constants);
    if (has_rope && stage.rotates)
      m_rope.apply(m_team, m_exchange, m_x[0]);
    if (writes_caches && stage.transforms)
      transform(m_team, m_x[0]);
  }

  void store_row(const access &memory, std::uint8_t *row) const {
#pragma unroll
    for (std::uint32_t i = 0; i < Width; ++i) {
      if (column(i) >= m_end)
        continue;
      if constexpr (is_irregular)
        write_four(memory, row, column(i), m_end, m_x[i]);
      else
        write_aligned(memory, row, column(i), m_x[i]);
    }
  }

  const pipeline_bundle &m_bundle;
  bool m_is_real;
  const pipeline &m_program;
  row_team m_team;
  std::uint32_t m_end;
  float4 *m_exchange;
  std::uint32_t m_columns[Width]; // Past the end of the row, it reads the start.
  head_rope m_rope;
  values m_x = {};
};

template <std::uint32_t Width, extra Extra = extra::none> struct pipeline_kernel {
  static constexpr std::uint32_t sub_groups = row_group_size / lanes;
  static constexpr std::uint32_t residents = Width == 1 && Extra <= extra::rope ? 3 : 2;

  pipeline_bundle work;
  bool rehearses;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    ext::release_successor();
    const pipeline_bundle &bundle = Extra >= extra::series ? addressable(work, item) : work;
    after_rehearsal(rehearses, [&](bool is_real) {
      pipeline_run<Width, Extra>(bundle, item, local, is_real).run();
      if (!is_real)
        sycl::group_barrier(item.get_group());
    });
  }
};

} // namespace

void enqueue(stream &stream, const pipeline_bundle &work, bool starts_long_before) {
  const bool rehearses = starts_long_before && stream.facts().has_time_to_rehearse(work.groups);
  const auto run = [&](const auto &kernel) {
    launch(stream.queue(), work.groups,
           exchange_bytes + (1 + (work.keeps ? work.width : 0)) * row_group_size * sizeof(float4),
           kernel);
  };
  if (work.only_turns_heads)
    enqueue_heads(stream, work, rehearses);
  else if (work.is_irregular || ((work.has_series || work.has_pairs) && work.width == 1))
    run(pipeline_kernel<1, extra::irregular>{work, rehearses});
  else if (work.has_series)
    run(pipeline_kernel<pipeline_bundle::middle_width, extra::series>{work, rehearses});
  else if (work.has_pairs)
    run(pipeline_kernel<pipeline_bundle::middle_width, extra::pairs>{work, rehearses});
  else if (work.writes_caches)
    run(pipeline_kernel<1, extra::caches>{work, rehearses});
  else if (work.rope_count != 0)
    run(pipeline_kernel<1, extra::rope>{work, rehearses});
  else if (work.width == 1)
    run(pipeline_kernel<1>{work, rehearses});
  else if (work.width == pipeline_bundle::middle_width)
    run(pipeline_kernel<pipeline_bundle::middle_width>{work, rehearses});
  else
    run(pipeline_kernel<pipeline_bundle::max_width>{work, rehearses});
}

} // namespace tandem::ggml::tuned
