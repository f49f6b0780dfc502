# The kernel that TasksTest traces. It is never run.
.macro function name
    .type \name, @function
\name:
.endm
.macro end name
    .size \name, . - \name
.endm

    .globl left
function left
    call wait
    call sleep
end left

function right
    call wait
    call leaf
    call sleep
end right

function ret_from_fork
    call *%rbx
end ret_from_fork

function do_idle
    call __schedule
    hlt
end do_idle

function sleep
    call __schedule
    hlt
end sleep

function wait
    call __schedule
1:  jnz 1b
    ret
end wait

function __schedule
    call __switch_to_asm
    ret
end __schedule

function __switch_to_asm
    call 1f
    int3
1:  add $8, %rsp
    ret
end __switch_to_asm

function leaf
    ret
end leaf

function hardened
    call __SCT__hook
    call 1f
    jmp __x86_indirect_its_thunk_rax
end hardened

# The kernel makes such thunks at boot, where no symbol covers them.
    int3
1:  jmp *%rax

function __SCT__hook
    jmp leaf
end __SCT__hook

function __x86_indirect_its_thunk_rax
    jmp *%rax
end __x86_indirect_its_thunk_rax
