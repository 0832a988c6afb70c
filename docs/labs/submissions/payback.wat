;; Inlines a call that runs often enough to pay for compiling each node of its callee.
(module
  (import "inlab_v1" "size" (func $size (result f64)))
  (import "inlab_v1" "calls" (func $calls (result f64)))
  (func (export "priority") (result f64)
    (f64.sub (f64.div (call $calls) (call $size)) (f64.const 500))))
