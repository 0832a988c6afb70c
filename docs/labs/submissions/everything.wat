;; Inlines every call.
(module
  (func (export "priority") (result f64)
    (f64.const 1)))
