# shellcheck shell=bash disable=SC2028 # The backslashes are for the assembler.
# Times a loop of assembly code in the model and on this machine. The scripts beside it source this file.
#
# A loop's body may use every general register but these:
#   x86-64  rdi counts, rsp is the stack, and rsi points at 1 MiB of zeros
#   s390x   r14 counts, r15 is the stack, and r13 points at 1 MiB of zeros
# All the others start as 0. Statements are separated by `;` or by lines.

shopt -s inherit_errexit
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cargo build --quiet --manifest-path "$root/Cargo.toml" --workspace --example stopwatch

# x86_loop BODY SUBROUTINES: the function `loop`, which runs BODY rdi times.
x86_loop() {
    echo ".p2align 6; loop:"
    printf 'xor %s, %s\n' e{ax,bx,cx,dx,bp}{,} r{8..15}d{,}
    echo ".p2align 6; again: $1"
    echo "sub rdi, 1; jnz again; ret; .p2align 6; $2"
}

# simulated CPU TIMES BODY [SUBROUTINES]: the model's cycles for one turn of the loop.
# After a warm-up it runs TIMES turns and then twice as many, and takes the difference.
simulated() {
    local cpu=$1 times=$2 target=(-triple x86_64-linux-gnu)
    if [[ $cpu == z[0-9]* || $cpu == zec12 ]]; then
        target=(-triple s390x-linux-gnu -mcpu z16)
        echo "llilf %r15, 0xff0000; llilf %r13, 0x8000000
              .irp turns, 1, 1, 2; llilf %r14, \\turns * $times; 9:
              $3; aghi %r14, -1; jgne 9b; svc 0; .endr"
    else
        echo ".intel_syntax noprefix; mov esp, 0xff0000; mov esi, 0x8000000
              .irp turns, 1, 1, 2; mov edi, \\turns * $times; call loop; syscall; .endr"
        x86_loop "$3" "${4-}"
    fi >"$work/model.s"
    llvm-mc-19 "${target[@]}" -filetype obj "$work/model.s" -o "$work/model.o"
    llvm-objcopy-19 -O binary -j .text "$work/model.o" "$work/model.bin"
    "${CARGO_TARGET_DIR:-$root/target}/debug/examples/stopwatch" "$cpu" "$work/model.bin" 3 |
        awk -v times="$times" '{ lap[NR] = $1 } END { print (lap[3] - lap[2]) / times }'
}

# measured TIMES BODY [SUBROUTINES]: this machine's cycles for one turn of the loop, the least of 300 trials.
# Each trial also times 100,000 dependent additions, which gives the length of a cycle.
measured() {
    {
        echo ".intel_syntax noprefix
            .macro now; lfence; rdtsc; lfence; shl rdx, 32; or rax, rdx; .endm
            .macro trial least, function, turns
                now; push rax; lea rsi, [rip + zeros]; mov edi, \\turns; call \\function
                now; pop rdx; sub rax, rdx
                cmp rax, [rip + \\least]; jae 1f; mov [rip + \\least], rax; 1:
            .endm
            .data; best: .quad -1; best_chain: .quad -1; trials: .quad 300
            .bss; .p2align 12; zeros: .zero 1 << 20
            .text; .globl _start
            _start: trial best_chain, chain, 2000; trial best, loop, $1; dec qword ptr [rip + trials]; jnz _start
                mov eax, 1; mov edi, 1; lea rsi, [rip + best]; mov edx, 16; syscall
                mov eax, 60; xor edi, edi; syscall
            chain: .rept 25; add rax, rsi; xor rax, rsi; .endr; dec rdi; jnz chain; ret"
        x86_loop "$2" "${3-}"
    } >"$work/real.s"
    llvm-mc-19 -triple x86_64-linux-gnu -filetype obj "$work/real.s" -o "$work/real.o"
    ld.lld-19 "$work/real.o" -o "$work/real"
    "$work/real" | od -An -tu8 | awk -v times="$1" '{ print $1 / ($2 / 100000) / times }'
}

# compare REFERENCE [LIMIT]: fails if the mean error is above LIMIT percent.
# Reads lines of NAME, REFERENCE and MODEL, separated by tabs; adds each one's error, and the mean.
compare() {
    awk -F '\t' -v reference="$1" -v limit="${2:-100}" '
        BEGIN { printf "%-42s %10s %10s %7s\n", "", reference, "model", "error" }
        { error = 100 * ($3 / $2 - 1); sum += error < 0 ? -error : error
          printf "%-42s %10.2f %10.2f %+6.1f%%\n", $1, $2, $3, error }
        END { printf "mean error over %d: %.1f%%\n", NR, sum / NR; exit sum / NR > limit }'
}
