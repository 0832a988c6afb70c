;; A policy to improve on: it looks at nothing but the callee's size.
(module
  (import "inlab_v1" "size" (func $size (result f64)))
  (import "inlab_v1" "calls" (func $calls (result f64)))
  ;; `policy.limit`, or the argument if that is not set.
  (import "policy" "limit" (func $limit (param f64) (result f64)))

  ;; Above 0 to inline. The highest priorities get the budget first.
  (func (export "priority") (result f64)
    (if (result f64) (f64.le (call $size) (call $limit (f64.const 15)))
      (then (call $calls))
      (else (f64.const 0)))))
