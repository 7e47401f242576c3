#include "program/assemble.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>

namespace tandem::ggml {
namespace {

constexpr uint32_t sub_group_size = 32;

/// The parts of a stage, in order.
enum class phase : uint8_t { source, norm, factor, scale, addend, function, rope, transform };

/// Appends to a bundle, which is of no use after a failure.
class pipeline_builder {
public:
  pipeline_builder(const row_expression &expression, pipeline_bundle &bundle)
      : m_source(expression), m_bundle(bundle), m_program(bundle.programs[bundle.program_count]) {
    if (bundle.program_count != 0) {
      const pipeline &last = bundle.programs[bundle.program_count - 1];
      m_program.first_stage = m_program.end_stage = last.end_stage;
      m_program.first_access = m_accesses = last.destination + 1;
    }
  }

  bool run() {
    const term &store = m_source.terms.back();
    const access &stored = m_source.accesses[store.table];
    const bool quantises = stored.type == element_type::q8_0 || stored.type == element_type::q4_0;
    if ((!is_float(stored.type) && !quantises) || m_source.rows() > max_row_tasks ||
        !emit(store.inputs[0], /*may_keep=*/true))
      return false;
    const bool is_plain =
        stored.is_aligned && (stored.type == element_type::f32 || stored.type == element_type::f16);
    m_bundle.is_irregular |= !is_plain && !quantises;
    m_bundle.writes_caches |= quantises;
    m_program.needs_whole_rows |= quantises;
    m_program.destination_row = word_operand(store.inputs[1]);
    m_program.destination = add_access(stored);
    m_program.neighbours = m_source.extent[1];
    m_program.extent[1] = m_source.extent[2];
    m_program.length = stored.length;
    m_program.rows = m_source.rows();
    ++m_bundle.program_count;
    return !m_has_failed;
  }

private:
  /// Leaves the term's value in x.
  bool emit(term_id id, bool may_keep) {
    const term &own = m_source[id];
    if (m_has_failed || (!own.is_scalar && own.length != m_source.terms.back().length))
      return false;
    if (own.op == opcode::load || own.op == opcode::weighted_sum)
      return emit_source(own);
    if (own.is_binary())
      return emit_binary(own, may_keep);
    if (own.op == opcode::hadamard) {
      if (own.length < 4 || own.length > 4 * sub_group_size || !emit(own.inputs[0], may_keep))
        return false;
      stage_for(phase::transform).transforms = m_program.needs_whole_rows = m_bundle.writes_caches =
          true;
      return true;
    }
    const bool is_norm =
        own.op == opcode::rms_norm || own.op == opcode::standard_norm || own.op == opcode::l2_norm;
    if ((own.op != opcode::map && own.op != opcode::rope && !is_norm) ||
        !emit(own.inputs[0], may_keep))
      return false;
    if (own.op == opcode::rope)
      return emit_rope(own);
    if (is_norm) {
      pipeline_stage &stage = stage_for(phase::norm);
      stage.norm = own.op;
      stage.epsilon = own.constants[0];
      m_program.needs_whole_rows = true;
    } else {
      emit_function(own);
    }
    return true;
  }

  bool emit_source(const term &own) {
    m_phase = phase::transform;
    pipeline_stage &stage = stage_for(phase::source);
    stage.keeps = std::exchange(m_keeps_next, false);
    if (own.op == opcode::load) {
      std::tie(stage.source, stage.source_form) = float_operand(m_source.accesses[own.table]);
      stage.gathers = m_source.accesses[own.table].indices != nullptr;
      return true;
    }
    const auto tables = std::span(m_source.accesses).subspan(own.table, own.access_count());
    const bool is_combination =
        tables[0].stride[0] == 0 && tables[1].is_aligned && own.sum.series_axis == 0;
    if (!is_combination && (own.sum.terms > max_series_terms || own.length % 4 != 0))
      return false;
    m_bundle.has_series |= !is_combination;
    stage.source_form = is_combination ? operand_form::combination : operand_form::series;
    stage.source = m_accesses;
    stage.sum = own.sum;
    stage.count = own.count;
    for (const access &each : tables)
      add_access(each);
    return true;
  }

  bool emit_binary(const term &own, bool may_keep) {
    const bool adds = own.combine == binary_function::add;
    if (!adds && own.combine != binary_function::multiply)
      return false;
    term_id first = own.inputs[0], second = own.inputs[1];
    if ((!is_plain_load(second) && is_plain_load(first)) ||
        (needs_to_keep(second) && !is_plain_load(first)))
      std::swap(first, second);
    if (!emit(first, may_keep))
      return false;
    std::pair<operand_id, operand_form> other{0, operand_form::kept};
    if (is_plain_load(second)) {
      other = float_operand(m_source.access_of(second), /*is_factor=*/!adds);
    } else {
      m_bundle.keeps = m_keeps_next = true;
      if (!may_keep || !emit(second, /*may_keep=*/false))
        return false;
    }
    pipeline_stage &stage = stage_for(adds ? phase::addend : phase::factor);
    (adds ? std::tie(stage.addend, stage.addend_form) : std::tie(stage.factor, stage.factor_form)) =
        other;
    return true;
  }

  void emit_function(const term &own) {
    if (own.function == unary_function::affine) {
      pipeline_stage &last = m_bundle.stages[m_program.end_stage - 1];
      const bool only_rotates = m_phase == phase::rope && last.offset == 0 &&
                                last.addend_form == operand_form::absent && !last.quick.exists() &&
                                last.function == unary_function::identity;
      pipeline_stage &stage =
          only_rotates && own.constants[1] == 0 ? last : stage_for(phase::scale);
      stage.computes = true;
      stage.scale *= own.constants[0];
      stage.offset += own.constants[1];
    } else if (const std::optional<activation> quick = activation_of(own.function, own.constants)) {
      stage_for(phase::function).quick = *quick;
    } else {
      pipeline_stage &stage = stage_for(phase::function);
      stage.function = own.function;
      stage.constants = own.constants;
      m_bundle.is_irregular = true;
    }
  }

  bool emit_rope(const term &own) {
    const rope_terms &rope = m_source.ropes[own.table];
    const auto known = std::span(m_bundle.ropes).first(m_bundle.rope_count);
    m_program.rope = std::ranges::find(known, rope) - known.begin();
    if (m_program.positions != no_operand || m_program.rope == pipeline_bundle::max_ropes ||
        rope.skipped_pairs % 2 != 0 || rope.rotated_pairs % 4 != 0)
      return false;
    if (m_program.rope == m_bundle.rope_count)
      m_bundle.ropes[m_bundle.rope_count++] = rope;
    m_program.positions = word_operand(own.inputs[1]);
    m_program.frequency_factors = word_operand(own.inputs[2]);
    stage_for(phase::rope).rotates = m_program.needs_whole_rows = true;
    return true;
  }

  [[nodiscard]] bool is_plain_load(term_id id) const {
    return m_source[id].op == opcode::load && !m_source.access_of(id).indices;
  }

  [[nodiscard]] bool needs_to_keep(term_id id) const {
    while (m_source[id].inputs[0] != no_term) {
      const auto &[a, b, c] = m_source[id].inputs;
      if (m_source[id].is_binary() && !is_plain_load(a) && !is_plain_load(b))
        return true;
      id = m_source[id].is_binary() && is_plain_load(a) ? b : a;
    }
    return false;
  }

  /// The last stage, unless that is past the phase.
  pipeline_stage &stage_for(phase next) {
    if (next <= std::exchange(m_phase, next)) {
      m_has_failed |= m_program.end_stage == pipeline_bundle::max_stages;
      m_program.end_stage += m_has_failed && m_program.end_stage != 0 ? 0 : 1;
    }
    pipeline_stage &stage = m_bundle.stages[m_program.end_stage - 1];
    stage.computes |= next >= phase::factor && next <= phase::addend;
    return stage;
  }

  operand_id add_access(const access &memory) {
    if (m_accesses == pipeline_bundle::max_accesses) {
      m_has_failed = true;
      return 0;
    }
    m_bundle.accesses[m_accesses] = memory;
    return m_accesses++;
  }

  std::pair<operand_id, operand_form> float_operand(const access &memory, bool is_factor = false) {
    m_has_failed |= memory.type != element_type::f32 ||
                    (memory.length != 1 && memory.length != m_source.terms.back().length);
    m_program.needs_whole_rows |= memory.repeats != 1;
    if (memory.length == 1)
      return {add_access(memory), operand_form::scalar};
    if (is_factor && memory.repeats >= 4 && std::has_single_bit(memory.repeats) &&
        memory.stride[0] == 1)
      return {add_access(memory), operand_form::repeated};
    if (memory.stride[0] == 2 && memory.repeats <= 2 && memory.length % 4 == 0 &&
        reinterpret_cast<uintptr_t>(memory.data) % 16 < 8 &&
        (memory.stride[1] | memory.stride[2] | memory.stride[3] | memory.step) % 4 == 0) {
      m_bundle.has_pairs = true;
      return {add_access(memory),
              memory.repeats == 2 ? operand_form::doubled : operand_form::alternate};
    }
    m_bundle.is_irregular |= !memory.is_aligned;
    return {add_access(memory),
            memory.is_aligned ? operand_form::float4s : operand_form::irregular};
  }

  operand_id word_operand(term_id id) {
    if (id == no_term)
      return no_operand;
    m_has_failed |= !is_plain_load(id) || m_source.access_of(id).type != element_type::f32;
    return m_has_failed ? no_operand : add_access(m_source.access_of(id));
  }

  const row_expression &m_source;
  pipeline_bundle &m_bundle;
  pipeline &m_program;
  operand_id m_accesses = 0;
  phase m_phase = phase::transform;
  bool m_keeps_next = false;
  bool m_has_failed = false;
};

bool only_turns_heads(const pipeline_bundle &bundle) {
  const auto is_simple = [&](const pipeline &each) {
    const pipeline_stage &stage = bundle.stages[each.first_stage];
    return each.end_stage == each.first_stage + 1 && stage.source_form == operand_form::float4s &&
           (stage.factor_form == operand_form::absent ||
            stage.factor_form == operand_form::float4s) &&
           stage.addend_form == operand_form::absent && stage.norm != opcode::standard_norm &&
           !stage.quick.exists();
  };
  return bundle.rope_count != 0 && !bundle.writes_caches &&
         std::ranges::all_of(std::span(bundle.programs).first(bundle.program_count), is_simple);
}

/// Whether neighbouring heads can share the work on their angles, and all else that their kernel
/// reads once for a run.
bool turn_alike(const pipeline_bundle &bundle, const pipeline &each) {
  const auto is_shared = [&](operand_id id) {
    return id == no_operand || bundle.accesses[id].stride[1] == 0;
  };
  if (!bundle.only_turns_heads)
    return each.positions != no_operand && is_shared(each.positions);
  const pipeline_stage &stage = bundle.stages[each.first_stage];
  return is_shared(each.positions) && is_shared(each.destination_row) &&
         (stage.factor_form == operand_form::absent || is_shared(stage.factor));
}

bool choose_shapes(pipeline_bundle &bundle, const row_limits &limits) {
  const auto programs = std::span(bundle.programs).first(bundle.program_count);
  int64_t least_width = 1, float4s = 0;
  for (const pipeline &each : programs) {
    float4s += pieces_of(each.length, 4) * each.rows;
    if (each.needs_whole_rows)
      least_width = std::max(least_width, pieces_of(each.length, int64_t{4} * row_group_size));
  }
  const auto stages = std::span(bundle.stages).first(programs.back().end_stage);
  const auto cannot_turn = [](const pipeline_stage &each) {
    return each.gathers || each.sum.terms != 0 || each.factor_form == operand_form::repeated;
  };
  const bool turns = bundle.rope_count != 0 || bundle.writes_caches;
  bundle.is_irregular |= bundle.has_pairs && (bundle.has_series || turns);
  if (turns && (bundle.is_irregular || std::ranges::any_of(stages, cannot_turn)))
    return false;
  const bool is_narrow = bundle.is_irregular || turns;
  if (least_width >
      (is_narrow || bundle.has_series || bundle.has_pairs ? 1 : pipeline_bundle::max_width))
    return false;
  // A launch of its own costs an irregular program less than narrowing a long series would.
  const auto is_long_series = [&](const pipeline &each) {
    return fills_device(pieces_of(each.length, 4) * each.rows, limits) &&
           std::ranges::count(stages.subspan(each.first_stage, each.end_stage - each.first_stage),
                              operand_form::series, &pipeline_stage::source_form) != 0;
  };
  if (bundle.is_irregular && programs.size() > 1 && std::ranges::any_of(programs, is_long_series))
    return false;
  bundle.only_turns_heads = only_turns_heads(bundle);
  bundle.width = 1;
  if (least_width > pipeline_bundle::middle_width)
    bundle.width = pipeline_bundle::max_width;
  else if (least_width > 1 || (!is_narrow && fills_device(float4s, limits)))
    bundle.width = pipeline_bundle::middle_width;

  int64_t groups = 0;
  for (pipeline &each : programs) {
    const int64_t member_floats = int64_t{4} * bundle.width;
    // A group takes the same columns of neighbouring tokens, which share filters and most terms.
    const bool shares = bundle.has_series && bundle.width != 1;
    const uint64_t team =
        std::min<uint64_t>(std::bit_ceil<uint64_t>(pieces_of(each.length, member_floats)),
                           shares && !each.needs_whole_rows ? sub_group_size : row_group_size);
    const uint32_t planes = each.rows / each.neighbours, stacks = planes / each.extent[1];
    each.strands = !shares ? 1 : stacks != 1 ? stacks : planes != 1 ? planes : each.neighbours;
    each.team_bits = std::countr_zero(team);
    each.pitch = team * member_floats;
    each.chunks = pieces_of(each.length, each.pitch);
    each.run = turn_alike(bundle, each) && fills_device(float4s, limits)
                   ? std::gcd(each.neighbours, pipeline::longest_run)
                   : 1;
    each.extent[0] = each.neighbours / each.run;
    const int64_t tasks = int64_t{each.chunks} * each.rows / each.run;
    each.tasks = tasks;
    each.first_group = groups;
    groups += pieces_of(tasks << each.team_bits, row_group_size);
    if (std::max(tasks, groups) > max_row_tasks)
      return false;
  }
  bundle.groups = groups;
  return true;
}

} // namespace

bool assemble(const row_expression &expression, const row_limits &limits, pipeline_bundle &bundle) {
  if (bundle.program_count == pipeline_bundle::max_programs ||
      std::ranges::count(expression.terms, opcode::store, &term::op) != 1)
    return false;
  pipeline_bundle larger = bundle;
  if (!pipeline_builder(expression, larger).run() || !choose_shapes(larger, limits))
    return false;
  bundle = larger;
  return true;
}

} // namespace tandem::ggml
