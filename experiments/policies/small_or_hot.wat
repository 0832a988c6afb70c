;; A policy module: inline every small callee, and a larger one where the site is inside a loop.
;;
;;   inlab sweep experiments/workloads/layers.rb \
;;       --set inline.policy=experiments/policies/small_or_hot.wat --vary policy.small=0..80:10
(module
  (import "inlab_v1" "size" (func $size (result f64)))
  (import "inlab_v1" "frequency" (func $frequency (result f64)))
  (import "inlab_v1" "loop_depth" (func $loop_depth (result f64)))
  ;; A number is called with the value that it has unless `--set policy.NAME=...` says otherwise.
  (import "policy" "small" (func $small (param f64) (result f64)))
  (import "policy" "large" (func $large (param f64) (result f64)))

  (func $limit (result f64)
    (if (result f64) (f64.gt (call $loop_depth) (f64.const 0))
      (then (call $large (f64.const 200)))
      (else (call $small (f64.const 20)))))

  ;; Above 0 to inline. The highest priorities get the budget first.
  (func (export "priority") (result f64)
    (if (result f64) (f64.le (call $size) (call $limit))
      (then (call $frequency))
      (else (f64.const 0)))))
