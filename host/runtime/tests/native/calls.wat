;; More arguments and results than there are registers, through direct, indirect and tail calls, with values
;; that must survive them. Then bulk memory at every short length and overlap.
(module
  (type $wide (func (param i32 i64 f64 i64 f32 i64 i32 f64 i64 f64 i64 f64 f64 f64 f64 f64 i64)
                    (result i64 f64 i32 f64 i64 f32 i64)))
  (memory 1 3)
  (table funcref (elem $even $odd))

  (func $even (type $wide)
    (if (i32.eqz (local.get 0))
      (then (return
        (i64.sub (local.get 1) (local.get 16)) (f64.sub (local.get 2) (local.get 15)) (local.get 6)
        (f64.add (local.get 7) (f64.mul (local.get 9) (local.get 14)))
        (i64.xor (local.get 8) (local.get 10)) (local.get 4) (i64.mul (local.get 3) (local.get 5)))))
    (return_call $odd
      (i32.sub (local.get 0) (i32.const 1)) (local.get 16) (local.get 15) (local.get 1) (f32.neg (local.get 4))
      (local.get 3) (i32.add (local.get 6) (local.get 0)) (local.get 2) (local.get 5) (local.get 7) (local.get 8)
      (local.get 9) (local.get 11) (local.get 12) (local.get 13) (local.get 14) (i64.add (local.get 10) (i64.const 3))))

  (func $odd (type $wide)
    (return_call_indirect (type $wide)
      (local.get 0) (local.get 3) (local.get 7) (local.get 1) (local.get 4) (local.get 5) (local.get 6) (local.get 2)
      (local.get 8) (local.get 9) (local.get 16) (local.get 11) (local.get 12) (local.get 13) (local.get 15)
      (local.get 14) (local.get 10) (i32.const 0)))

  (func $calls (param $n i32) (result i64)
    (local $a i64) (local $b f64) (local $c i32) (local $d f64) (local $e i64) (local $f f32) (local $g i64) (local $kept f64)
    (local.set $kept (f64.convert_i32_s (local.get $n)))
    (call_indirect (type $wide)
      (local.get $n) (i64.const 11) (f64.const 2) (i64.const -13) (f32.const 3) (i64.const 17) (i32.const -19)
      (f64.const 5) (i64.const 23) (f64.const 7) (i64.const 29) (f64.const 31) (f64.const 37) (f64.const 41)
      (f64.const 43) (local.get $kept) (i64.const 47) (i32.and (local.get $n) (i32.const 1)))
    (local.set $g) (local.set $f) (local.set $e) (local.set $d) (local.set $c) (local.set $b) (local.set $a)
    (i64.add
      (i64.trunc_f64_s (f64.add (f64.mul (local.get $b) (local.get $kept))
                                (f64.sub (local.get $d) (f64.promote_f32 (local.get $f)))))
      (i64.add (i64.mul (local.get $a) (local.get $e)) (i64.xor (local.get $g) (i64.extend_i32_u (local.get $c))))))

  (func $hash_memory (param $hash i64) (result i64) (local $at i32)
    (loop $words
      (local.set $hash (i64.add (i64.load (local.get $at))
        (i64.rotl (i64.mul (local.get $hash) (i64.const 0x9E3779B97F4A7C15)) (i64.const 29))))
      (i64.store (local.get $at) (local.get $hash))
      (br_if $words (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 8))) (i32.const 160))))
    (local.get $hash))

  (func $bulk (result i64) (local $hash i64) (local $length i32) (local $to i32)
    (local.set $hash (i64.const 1))
    (loop $lengths
      (local.set $to (i32.const 0))
      (loop $places
        (memory.copy (local.get $to) (i32.const 21) (local.get $length))
        (local.set $hash (call $hash_memory (local.get $hash)))
        (memory.fill (local.get $to) (i32.add (local.get $length) (i32.const 0x180)) (local.get $length))
        (memory.copy (i32.add (local.get $to) (i32.const 70)) (i32.const 90) (i32.const 27))
        (memory.copy (i32.add (local.get $to) (i32.const 110)) (i32.const 121) (i32.const 3))
        (local.set $hash (call $hash_memory (local.get $hash)))
        (br_if $places (i32.lt_u (local.tee $to (i32.add (local.get $to) (i32.const 5))) (i32.const 45))))
      (br_if $lengths (i32.lt_u (local.tee $length (i32.add (local.get $length) (i32.const 1))) (i32.const 70))))
    (local.get $hash))

  (func (export "main") (param $n i32) (result i64 i64 i64 i32 i32 i32)
    (call $calls (local.get $n))
    (call $calls (i32.add (local.get $n) (i32.const 1)))
    (call $bulk)
    (memory.grow (i32.const 2))
    (i32.load (i32.const 196604))
    (memory.grow (i32.const 1))))
