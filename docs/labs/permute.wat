;; A template for permute.toml: 1,000 bitPermutes of the length {length}, each fed by the one before.
(module
  (import "inlab" "bitpermute64" (func $permute (param i64 i32 i32) (result i64)))
  (memory 1)
  (data (i32.const 0) "\04\29\0e\33\18\3d\22\07\2c\11\36\1b\00\25\0a\2f")
  (func (export "run") (param $value i64) (param $indices i32) (result i64) (local $turns i32)
    (local.set $turns (i32.const 1000))
    (loop $again
      (local.set $value
        (i64.add (local.get $value) (call $permute (local.get $value) (local.get $indices) (i32.const {length}))))
      (br_if $again (local.tee $turns (i32.sub (local.get $turns) (i32.const 1)))))
    (local.get $value)))
