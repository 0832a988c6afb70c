;; A template for ../../bitpermute.toml: executes a 64-bit bitPermute of a constant length 10,000 times, driven in
;; one of three ways. It does that twice, and reads the clock before each, so that the second is the steady state.
(module
  (import "inlab" "{operation}" (func $permute (param i64 i32 i32) (result i64)))
  (import "wasi_snapshot_preview1" "clock_time_get" (func $clock (param i32 i64 i32) (result i32)))
  (import "wasi_snapshot_preview1" "sched_yield" (func $yield (result i32)))
  (memory (export "memory") 1)
  (data (i32.const 0)
    "\04\29\0e\33\18\3d\22\07\2c\11\36\1b\00\25\0a\2f\14\39\1e\03\28\0d\32\17\3c\21\06\2b\10\35\1a\3f"
    "\24\09\2e\13\38\1d\02\27\0c\31\16\3b\20\05\2a\0f\34\19\3e\23\08\2d\12\37\1c\01\26\0b\30\15\3a\1f")

  ;; Independent executions. Each store might change the indices, so none of them can be left out.
  (func $throughput (param $value i64) (param $indices i32) (param $out i32) (local $turns i32)
    (local.set $turns (i32.const 2500))
    (loop $again
      (i64.store (local.get $out) (call $permute (local.get $value) (local.get $indices) (i32.const {length})))
      (i64.store offset=8 (local.get $out) (call $permute (local.get $value) (local.get $indices) (i32.const {length})))
      (i64.store offset=16 (local.get $out) (call $permute (local.get $value) (local.get $indices) (i32.const {length})))
      (i64.store offset=24 (local.get $out) (call $permute (local.get $value) (local.get $indices) (i32.const {length})))
      (br_if $again (local.tee $turns (i32.sub (local.get $turns) (i32.const 1))))))

  ;; Each result is the next value.
  (func $latency (param $value i64) (param $indices i32) (param $out i32) (local $turns i32)
    (local.set $turns (i32.const 2500))
    (loop $again
      (local.set $value (call $permute (local.get $value) (local.get $indices) (i32.const {length})))
      (local.set $value (call $permute (local.get $value) (local.get $indices) (i32.const {length})))
      (local.set $value (call $permute (local.get $value) (local.get $indices) (i32.const {length})))
      (local.set $value (call $permute (local.get $value) (local.get $indices) (i32.const {length})))
      (br_if $again (local.tee $turns (i32.sub (local.get $turns) (i32.const 1)))))
    (i64.store (local.get $out) (local.get $value)))

  ;; One execution at a time: a system call empties the pipeline between them.
  (func $single (param $value i64) (param $indices i32) (param $out i32) (local $turns i32)
    (local.set $turns (i32.const 10000))
    (loop $again
      (drop (call $yield))
      (i64.store (local.get $out) (call $permute (local.get $value) (local.get $indices) (i32.const {length})))
      (br_if $again (local.tee $turns (i32.sub (local.get $turns) (i32.const 1))))))

  (func (export "run") (param $value i64) (param $indices i32) (param $out i32) (result i64) (local $rounds i32)
    (local.set $rounds (i32.const 2))
    (loop $again
      (drop (call $clock (i32.const 1) (i64.const 0) (i32.const 1024)))
      (call ${drive} (local.get $value) (local.get $indices) (local.get $out))
      (br_if $again (local.tee $rounds (i32.sub (local.get $rounds) (i32.const 1)))))
    (i64.load (local.get $out))))
