// Has the backend run blocks of diffusion models at their real sizes. The tensors have no values,
// so this shows only which kernels they take.
#include "diffusion_network.hpp"
#include "tandem_backend.hpp"

#include <iostream>

namespace {

ggml_tensor *unet_level(network net, int64_t channels, int64_t side) {
  net.block_heads = 8;
  ggml_tensor *time = net.linear(net.embedding(), 1280);
  ggml_tensor *x = net.residual_block(net.s.input(f32, {side, side, channels}), time, channels);
  return net.spatial_transformer(x, net.s.input(f32, {768, 77}));
}

ggml_tensor *picture_decoder(const network &net) {
  constexpr int64_t side = 64, channels = 512;
  ggml_tensor *x = net.convolve(net.s.input(f32, {side, side, 16}), channels);
  const auto project = [&] {
    ggml_tensor *rows = net.reordered(net.convolve(net.group_norm(x), channels, 1), 1, 2, 0, 3);
    return ggml_reshape_2d(net.s, rows, channels, side * side);
  };
  ggml_tensor *mixed = net.reordered(net.attend(project(), project(), project(), 1), 1, 0, 2, 3);
  x = ggml_upscale(net.s, ggml_reshape(net.s, mixed, x), 2, GGML_SCALE_MODE_NEAREST);
  return net.convolve(net.group_norm(net.convolve(x, 128)), 3);
}

ggml_tensor *transformer(network net, ggml_type format, int64_t width, int64_t heads) {
  net.format = format;
  net.block_heads = heads;
  return net.joint_block({net.s.input(f32, {width, 256}), net.s.input(f32, {width, 4096})},
                         ggml_repeat_4d(net.s, net.embedding(), width, 1, 1, 1));
}

ggml_tensor *video_decoder(const network &net) {
  constexpr int64_t channels = 192;
  return ggml_conv_3d(net.s, net.s.weight(f16, {3, 3, 3, channels * channels}, {}),
                      net.s.input(f32, {106, 62, 3, channels}), channels, 1, 1, 1, 0, 0, 0, 1, 1,
                      1);
}

void run(ggml_backend_t backend, flags use, const std::function<ggml_tensor *(network)> &build) {
  scenario s(backend, 1);
  s.leave_out_data();
  ggml_tensor *const result = build({s, use});
  s.allocate_leaves();
  ggml_cgraph *const graph = ggml_new_graph(s);
  ggml_set_output(result);
  ggml_build_forward_expand(graph, result);
  const ggml_gallocr_ptr memory(ggml_gallocr_new(ggml_backend_get_default_buffer_type(backend)));
  if (!ggml_gallocr_alloc_graph(memory.get(), graph) ||
      ggml_backend_graph_compute(backend, graph) != GGML_STATUS_SUCCESS)
    throw std::runtime_error("a graph did not run");
}

} // namespace

int main() try {
  load_tandem_backend();
  const ggml_backend_ptr backend(ggml_backend_init_by_name("Tandem0", nullptr));
  if (!backend)
    throw std::runtime_error("there is no device");
  for (const flags use : {flags{}, flags{.flash = true, .direct = true}}) {
    const auto plan = [&](const auto &build) { run(backend.get(), use, build); };
    plan([](network net) { return unet_level(net, 320, 64); });
    plan([](network net) { return unet_level(net, 640, 32); });
    plan([](network net) { return unet_level(net, 1280, 16); });
    plan(picture_decoder);
    plan([](network net) { return transformer(net, f16, 1536, 24); });            // SD3
    plan([](network net) { return transformer(net, GGML_TYPE_Q4_K, 3072, 24); }); // Flux
    plan([](network net) { return transformer(net, GGML_TYPE_Q8_0, 1536, 12); }); // Wan
    plan(video_decoder);
  }
} catch (const std::exception &problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
