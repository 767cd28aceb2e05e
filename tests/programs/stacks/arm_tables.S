/*
 * A chain of calls through frames that only their tables explain: each moves sp by an amount that
 * reading the instructions does not give. Define EXIDX or DEBUG_FRAME for the kind of table.
 */
	.syntax unified
	.fpu vfpv3
	.cfi_sections .debug_frame
#ifdef EXIDX
#define TABLE(...) __VA_ARGS__
#else
#define TABLE(...)
#endif
#ifdef DEBUG_FRAME
#define CFI(...) __VA_ARGS__
#else
#define CFI(...)
#endif

.macro begin name, set
	.\set
	.balign 4
	.type \name, %function
\name:
	.fnstart
	CFI(.cfi_startproc)
.endm

.macro end
#ifndef EXIDX
	.cantunwind
#endif
	CFI(.cfi_endproc)
	.fnend
.endm

/* `above` is the size of the frame so far, and `link` how far from its top lr is. */
.macro call callee, room, above, link=4
	movw r3, #\room
	eor r3, r3, #0
	sub sp, sp, r3
	TABLE(.pad #\room)
	CFI(.cfi_def_cfa_offset \room + \above; .cfi_offset lr, -\link)
	bl \callee
	movw r3, #\room
	eor r3, r3, #0
	add sp, sp, r3
.endm

.macro short_frame name, set, callee
begin \name, \set
	push {r4, lr}
	TABLE(.save {r4, lr})
	call \callee, 8, 8
	pop {r4, pc}
end
.endm

	.global _start
begin _start, arm
	bl first
	mov r7, #1
	svc 0
end

/* The linker merges these two entries. */
short_frame first, thumb, second
short_frame second, arm, masked

/* Too many opcodes for the index itself: the long compact model, in .ARM.extab. */
begin masked, thumb
	push {r1-r3}
	TABLE(.save {r1-r3})
	push {r5, r8, lr}
	TABLE(.save {r5, r8, lr})
	vpush {d8-d10}
	TABLE(.vsave {d8-d10})
	call third_model, 4000, 48, 16
	vpop {d8-d10}
	pop {r5, r8, lr}
	add sp, #12
	bx lr
end

begin third_model, arm
	TABLE(.personalityindex 2)
	push {r4-r10, lr}
	TABLE(.save {r4-r10, lr})
	vpush {d16-d17}
	TABLE(.vsave {d16-d17})
	call generic, 400, 48
	vpop {d16-d17}
	pop {r4-r10, pc}
end

/* As C++ has it. */
begin generic, thumb
	TABLE(.personality __gxx_personality_v0)
	push {r4, r6, r11, lr}
	TABLE(.save {r4, r6, r11, lr})
	vpush {d9}
	TABLE(.vsave {d9})
	call anchored, 2000, 24
	vpop {d9}
	pop {r4, r6, r11, pc}
	TABLE(.handlerdata; .word 0xffffffff; .text)
end

begin anchored, arm
	push {r11, lr}
	TABLE(.save {r11, lr})
	CFI(.cfi_offset r11, -8; .cfi_offset lr, -4)
	eor r11, sp, #0
	TABLE(.setfp r11, sp)
	CFI(.cfi_def_cfa r11, 8)
	bic sp, sp, #63
	bl spoils_anchor
	eor sp, r11, #0
	pop {r11, pc}
end

begin spoils_anchor, thumb
	push {r11, lr}
	TABLE(.save {r11, lr})
	CFI(.cfi_offset r11, -8)
	mov r11, #0
	call innermost, 16, 8
	pop {r11, pc}
end

	.global __gxx_personality_v0
	.global __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1, __aeabi_unwind_cpp_pr2
__gxx_personality_v0:
__aeabi_unwind_cpp_pr0:
__aeabi_unwind_cpp_pr1:
__aeabi_unwind_cpp_pr2:
begin innermost, arm
	bx lr
end

	.section .note.GNU-stack, "", %progbits
