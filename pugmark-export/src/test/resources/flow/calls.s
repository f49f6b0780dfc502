# The code that CallsTest traces. It is never run.
.macro function name
    .type \name, @function
\name:
.endm
.macro end name
    .size \name, . - \name
.endm

    .globl _start
function _start
    call outer
resume:
    call forward
    call dispatch
after_dispatch:
    nop
last:
    hlt
end _start

function outer
    call inner
    ret
end outer

function inner
    nop
    jmp *%rax
end inner

function forward
    jmp leaf
end forward

function leaf
    nop
leaf_return:
    ret
end leaf

function dispatch
    call thunk
after_thunk:
    ret
end dispatch

function thunk
    call 1f
2:  pause
    jmp 2b
1:  mov %rax, (%rsp)
    ret
end thunk

function handler
    nop
    iretq
end handler

function owner
    call sized
    hlt
end owner

# What clang makes of an array of variable length and a tail call.
function sized
    push %rbp
    mov %rsp, %rbp
    mov %rsi, %rsp
    mov %rbp, %rsp
    pop %rbp
    jmp *%rax
end sized
