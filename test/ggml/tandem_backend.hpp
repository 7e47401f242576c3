#pragma once

/// Registers the libggml-tandem.so of this build or pack with ggml. Unless TANDEM_DEVICES says
/// otherwise, Tandem0 is then a GPU if there is one, and else the CPU. Throws if it cannot load.
void load_tandem_backend();

/// Whether Tandem0 is a GPU. Call it after load_tandem_backend.
bool tandem_has_gpu();

/// Whether Tandem0 rounds the activations of quantised weights to eight bits.
bool tandem_has_integer_matmuls();
