// The ways through a kernel: in by the vector, perhaps over to another thread, and out. PAD makes each build differ.
    .macro function name
    .globl \name
    .type \name, %function
\name:
    .endm

function _text
    nop
    .size _text, . - _text
function vector
    .rept PAD
    nop
    .endr
    bl NAME
    cbz x0, 1f
    bl switch_to
1:  add sp, sp, 16
    eret
    .size vector, . - vector
function NAME
    add x0, x0, 1
    ret
    .size NAME, . - NAME
function switch_to
    msr contextidr_el1, x0
    isb
    mov sp, x1
    ret
    .size switch_to, . - switch_to
