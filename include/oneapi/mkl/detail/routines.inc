// The routines of BLAS. blas.hpp includes this in the namespace of each layout.

template <class Factor, class Result>
sycl::event gemm_batch(sycl::queue &queue, transpose transa, transpose transb, std::int64_t m,
                       std::int64_t n, std::int64_t k, detail::scalar_of<Result> alpha,
                       const Factor *a, std::int64_t lda, std::int64_t stride_a, const Factor *b,
                       std::int64_t ldb, std::int64_t stride_b, detail::scalar_of<Result> beta,
                       Result *c, std::int64_t ldc, std::int64_t stride_c, std::int64_t batch_size,
                       const detail::events &before = {}) {
  return detail::multiply<own_layout, Factor, Result>(queue,
                                                      {m,
                                                       n,
                                                       k,
                                                       batch_size,
                                                       alpha,
                                                       beta,
                                                       {a, lda, stride_a, nullptr, transa},
                                                       {b, ldb, stride_b, nullptr, transb},
                                                       {c, ldc, stride_c}},
                                                      before);
}

template <class Factor, class Result>
sycl::event gemm(sycl::queue &queue, transpose transa, transpose transb, std::int64_t m,
                 std::int64_t n, std::int64_t k, detail::scalar_of<Result> alpha, const Factor *a,
                 std::int64_t lda, const Factor *b, std::int64_t ldb,
                 detail::scalar_of<Result> beta, Result *c, std::int64_t ldc,
                 const detail::events &before = {}) {
  return gemm_batch(queue, transa, transb, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1,
                    before);
}

/// The device reads the arrays `a`, `b` and `c`. The host reads the others, before this returns.
template <class Factor, class Result, class Scalar, class Size>
sycl::event gemm_batch(sycl::queue &queue, const transpose *transa, const transpose *transb,
                       const Size *m, const Size *n, const Size *k, const Scalar *alpha,
                       const Factor *const *a, const Size *lda, const Factor *const *b,
                       const Size *ldb, const Scalar *beta, Result *const *c, const Size *ldc,
                       std::int64_t group_count, const Size *group_size,
                       detail::events before = {}) {
  detail::require_at_least("group_count", group_count, 0);
  for (std::int64_t i = 0, first = 0; i < group_count; first += group_size[i++])
    before = {
        detail::multiply<own_layout, Factor, Result>(queue,
                                                     {m[i],
                                                      n[i],
                                                      k[i],
                                                      group_size[i],
                                                      alpha[i],
                                                      beta[i],
                                                      {nullptr, lda[i], 0, a + first, transa[i]},
                                                      {nullptr, ldb[i], 0, b + first, transb[i]},
                                                      {nullptr, ldc[i], 0, c + first}},
                                                     before)};
  return group_count > 0 ? before.front() : queue.ext_oneapi_submit_barrier(before);
}

template <class T>
sycl::event trsm_batch(sycl::queue &queue, side left_right, uplo upper_lower, transpose trans,
                       diag unit_diag, std::int64_t m, std::int64_t n, detail::scalar_of<T> alpha,
                       const T *a, std::int64_t lda, std::int64_t stride_a, T *b, std::int64_t ldb,
                       std::int64_t stride_b, std::int64_t batch_size,
                       const detail::events &before = {}) {
  return detail::solve<own_layout, T>(queue,
                                      {left_right,
                                       upper_lower,
                                       unit_diag,
                                       m,
                                       n,
                                       alpha,
                                       {a, lda, stride_a, nullptr, trans},
                                       {b, ldb, stride_b}},
                                      batch_size, before);
}

template <class T>
sycl::event trsm(sycl::queue &queue, side left_right, uplo upper_lower, transpose trans,
                 diag unit_diag, std::int64_t m, std::int64_t n, detail::scalar_of<T> alpha,
                 const T *a, std::int64_t lda, T *b, std::int64_t ldb,
                 const detail::events &before = {}) {
  return trsm_batch(queue, left_right, upper_lower, trans, unit_diag, m, n, alpha, a, lda, 0, b,
                    ldb, 0, 1, before);
}
