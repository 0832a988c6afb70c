;; Exceptions, references, arrays and a 64-bit memory, none of which the IR has.
(module
  (type $bytes (array (mut i8)))
  (memory i64 1)
  (tag $odd)
  (func $check (param $n i32) (if (i32.and (local.get $n) (i32.const 1)) (then (throw $odd))))
  (func (export "_start") (local $n i32) (local $array (ref null $bytes))
    (loop $again
      (block $caught
        (try_table (catch $odd $caught)
          (call $check (local.get $n))
          (local.set $array (array.new $bytes (i32.const 7) (local.get $n)))))
      (block $none
        (array.fill $bytes (br_on_null $none (local.get $array)) (i32.const 0) (i32.const 1) (array.len (local.get $array))))
      (memory.fill (i64.const 0) (i32.const 1) (i64.extend_i32_u (local.get $n)))
      (br_if $again (i32.lt_u (local.tee $n (i32.add (local.get $n) (i32.const 1))) (i32.const 50))))))
