#pragma once

#include <sycl/sycl.hpp>

#include <stdexcept>
#include <string>
#include <vector>

/// Device memory that is filled from the host, and freed once the queue is idle.
template <class T> class device_array {
public:
  template <class Function>
  device_array(sycl::queue &queue, size_t count, Function value_at)
      : m_queue(queue), m_count(count), m_data(sycl::malloc_device<T>(count, queue)) {
    if (m_data == nullptr)
      throw std::runtime_error("no device memory for " + std::to_string(count * sizeof(T)) +
                               " bytes");
    std::vector<T> values(count);
    for (size_t i = 0; i < count; ++i)
      values[i] = value_at(i);
    queue.copy(values.data(), m_data, count).wait();
  }
  device_array(sycl::queue &queue, size_t count)
      : device_array(queue, count, [](size_t) { return T{}; }) {}
  device_array(const device_array &) = delete;
  device_array &operator=(const device_array &) = delete;
  ~device_array() {
    m_queue.wait();
    sycl::free(m_data, m_queue);
  }

  T *data() const { return m_data; }

  std::vector<T> to_host() const {
    std::vector<T> values(m_count);
    m_queue.copy(m_data, values.data(), m_count).wait();
    return values;
  }

private:
  sycl::queue &m_queue;
  size_t m_count;
  T *m_data;
};
