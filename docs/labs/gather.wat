;; $gather is one bitPermute of any length. Only its caller knows that the length is 3.
(module
  (import "inlab" "bitpermute64" (func $permute (param i64 i32 i32) (result i64)))
  (memory 1)
  (data (i32.const 0) "\07\00\04")

  (func $gather (export "gather") (param $value i64) (param $indices i32) (param $length i32) (result i64)
    (call $permute (local.get $value) (local.get $indices) (local.get $length)))

  (func $total (export "total") (param $value i64) (param $indices i32) (result i64) (local $sum i64)
    (loop $next
      (local.set $sum (i64.add (local.get $sum) (call $gather (local.get $value) (local.get $indices) (i32.const 3))))
      (br_if $next (i64.ne (local.tee $value (i64.sub (local.get $value) (i64.const 1))) (i64.const 0))))
    (local.get $sum)))
