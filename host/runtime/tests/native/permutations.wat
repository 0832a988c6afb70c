;; The frame of the program that programs.rs makes to check bitpermute.
(module
  (;imports;)
  (memory 1 1)
  (global $value (mut i64) (i64.const 0x2545F4914F6CDD1D))
  (global $indices (mut i32) (i32.const 0))
  (global $checks (mut i32) (i32.const 0))
  (global $failures (mut i32) (i32.const 0))

  (func $next (result i64)
    (global.set $value (i64.xor (global.get $value) (i64.shl (global.get $value) (i64.const 13))))
    (global.set $value (i64.xor (global.get $value) (i64.shr_u (global.get $value) (i64.const 7))))
    (global.set $value (i64.xor (global.get $value) (i64.shl (global.get $value) (i64.const 17))))
    (global.get $value))

  ;; Draws a value, and as many indices as are read.
  (func $prepare (param $length i32) (param $bits i32) (local $at i32)
    (global.set $indices (i32.sub (i32.const 65536)
      (select (local.get $length) (local.get $bits) (i32.lt_u (local.get $length) (local.get $bits)))))
    (local.set $at (i32.const 65536))
    (loop $words
      (local.set $at (i32.sub (local.get $at) (i32.const 8)))
      (i64.store (local.get $at) (call $next))
      (br_if $words (i32.gt_u (local.get $at) (global.get $indices))))
    (drop (call $next)))

  (func $check (param $result i64) (param $bits i32) (param $big_endian i32)
    (local $i i32) (local $index i32) (local $expected i64)
    (block $done
      (loop $each
        (br_if $done (i32.eq (i32.add (global.get $indices) (local.get $i)) (i32.const 65536)))
        (local.set $index
          (if (result i32) (local.get $big_endian)
            (then (i32.sub (i32.const 255) (i32.load8_u (i32.sub (i32.const 65535) (local.get $i)))))
            (else (i32.load8_u (i32.add (global.get $indices) (local.get $i))))))
        (local.set $expected (i64.or (local.get $expected)
          (i64.shl
            (i64.and (i64.const 1)
              (i64.shr_u (global.get $value) (i64.extend_i32_u (i32.rem_u (local.get $index) (local.get $bits)))))
            (i64.extend_i32_u (local.get $i)))))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br $each)))
    (global.set $checks (i32.add (global.get $checks) (i32.const 1)))
    (global.set $failures (i32.add (global.get $failures) (i64.ne (local.get $result) (local.get $expected)))))

  (;functions;)

  (func (export "main") (param $rounds i32) (result i32 i32)
    (loop $round
      (;calls;)
      (br_if $round (local.tee $rounds (i32.sub (local.get $rounds) (i32.const 1)))))
    (global.get $checks)
    (global.get $failures)))
