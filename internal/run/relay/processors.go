package relay

import "debug/elf"

type systemCall int

const (
	sysClone systemCall = iota
	sysClose
	sysConnect
	sysDup3
	sysExecve
	sysExit
	sysKill
	sysNanosleep
	sysOpenAt
	sysPpoll
	sysRead
	sysSetsockopt
	sysSocket
	sysWaitid
	sysWrite
	systemCalls
)

// register is a processor's own number for one.
type register uint32

// processor has the seven instructions that a relay needs, and Linux's conventions for them.
type processor struct {
	machine                         elf.Machine
	calls                           [systemCalls]uint32
	arguments                       []register
	callNumber, callResult, scratch register
	variables                       [variables]register

	constant func(to register, value uint32) code
	// add may be given the stack's register as its second.
	add, subtract, compare func(left, right register) code
	load                   func(to, address register) code
	// branch counts its distance from its own start.
	branch     func(when relation, distance int) code
	branchSize int
	trap       code
}

func processorFor(architecture string) *processor {
	switch architecture {
	case "amd64":
		return amd64()
	case "arm64":
		return arm64()
	default:
		return nil
	}
}

func amd64() *processor {
	const (
		rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r10, r12, r13, r14, r15 = 0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 13, 14, 15

		rex, wide, bothRegisters, branchSize = 0x40, 0x08, 0xc0, 6
	)
	instruction := func(prefix, opcode, mode byte, reg, rm register) code {
		return code{prefix | byte(reg>>3<<2|rm>>3), opcode, mode | byte(reg&7<<3|rm&7)}
	}
	arithmetic := func(opcode byte) func(left, right register) code {
		return func(left, right register) code { return instruction(rex|wide, opcode, bothRegisters, right, left) }
	}
	conditions := [relations]byte{0x4, 0x5, 0xc, 0xd, 0xf, 0xe} // E, NE, L, GE, G, LE
	return &processor{
		machine: elf.EM_X86_64,
		calls: [systemCalls]uint32{
			sysClone: 56, sysClose: 3, sysConnect: 42, sysDup3: 292, sysExecve: 59, sysExit: 231, sysKill: 62, sysNanosleep: 35,
			sysOpenAt: 257, sysPpoll: 271, sysRead: 0, sysSetsockopt: 54, sysSocket: 41, sysWaitid: 247, sysWrite: 1,
		},
		arguments:  []register{rdi, rsi, rdx, r10, r8},
		callNumber: rax, callResult: rax, scratch: rcx,
		variables: [variables]register{rbx, rbp, r12, r13, r14, r15, stack: rsp},

		constant: func(to register, value uint32) code { return encode(code{rex | byte(to>>3), 0xb8 | byte(to&7)}, value) }, // MOV
		add:      arithmetic(0x01), subtract: arithmetic(0x29), compare: arithmetic(0x39),
		load: func(to, address register) code { return instruction(rex, 0x8b, 0, to, address) }, // MOV
		branch: func(when relation, distance int) code { // Jcc
			return encode(code{0x0f, 0x80 | conditions[when]}, int32(distance-branchSize))
		},
		branchSize: branchSize,
		trap:       code{0x0f, 0x05}, // SYSCALL
	}
}

func arm64() *processor {
	const sp, zero, branchSize = 31, 31, 4
	instruction := func(opcode uint32, d, n, m register) code { return encode(nil, opcode|uint32(m<<16|n<<5|d)) }
	conditions := [relations]uint32{0x0, 0x1, 0xb, 0xa, 0xc, 0xd} // EQ, NE, LT, GE, GT, LE
	return &processor{
		machine: elf.EM_AARCH64,
		calls: [systemCalls]uint32{
			sysClone: 220, sysClose: 57, sysConnect: 203, sysDup3: 24, sysExecve: 221, sysExit: 94, sysKill: 129, sysNanosleep: 101,
			sysOpenAt: 56, sysPpoll: 73, sysRead: 63, sysSetsockopt: 208, sysSocket: 198, sysWaitid: 95, sysWrite: 64,
		},
		arguments:  []register{0, 1, 2, 3, 4},
		callNumber: 8, callResult: 0, scratch: 9,
		variables: [variables]register{19, 20, 21, 22, 23, 24, stack: sp},

		constant: func(to register, value uint32) code { // MOVZ, MOVK
			return encode(nil, 0xd2800000|value&0xffff<<5|uint32(to), 0xf2a00000|value>>16<<5|uint32(to))
		},
		add:      func(left, right register) code { return instruction(0x8b206000, left, right, left) }, // ADD (extended register)
		subtract: func(left, right register) code { return instruction(0xcb000000, left, left, right) }, // SUB
		compare:  func(left, right register) code { return instruction(0xeb000000, zero, left, right) }, // SUBS
		load:     func(to, address register) code { return instruction(0xb9400000, to, address, 0) },    // LDR
		branch: func(when relation, distance int) code { // B.cond
			return encode(nil, 0x54000000|uint32(distance/branchSize)&0x7ffff<<5|conditions[when])
		},
		branchSize: branchSize,
		trap:       encode(nil, uint32(0xd4000001)), // SVC
	}
}
