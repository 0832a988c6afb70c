;; Inlines small callees, however seldom they are called.
(module
  (import "inlab_v1" "size" (func $size (result f64)))
  (func (export "priority") (result f64)
    (f64.sub (f64.const 15) (call $size))))
