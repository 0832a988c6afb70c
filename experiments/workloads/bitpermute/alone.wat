;; A template for ../../bitpermute.toml: a function that is one 64-bit bitPermute, for the size of its code.
(module
  (import "inlab" "{operation}" (func $permute (param i64 i32 i32) (result i64)))
  (memory 1)
  (data (i32.const 0) "\04\29\0e\33\18\3d\22\07\2c\11\36\1b\00\25\0a\2f")
  (func (export "run") (param $value i64) (param $indices i32) (result i64)
    (call $permute (local.get $value) (local.get $indices) (i32.const {length}))))
