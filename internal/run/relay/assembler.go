package relay

import (
	"debug/elf"
	"encoding/binary"
	"slices"
	"time"
)

// code is machine code that runs wherever it is put.
type code = []byte

// An operand is a [number], a [variable] or a [sum].
type operand interface{ isOperand() }

type (
	// number is a constant or an address.
	number uint32
	// variable is a register that a system call leaves as it was.
	variable int
	sum      struct {
		variable
		plus uint32
	}
)

func (number) isOperand()   {}
func (variable) isOperand() {}

const (
	result variable = iota
	count
	position
	socket
	serverPID
	carrierPID
	stack
	variables
)

// relation is a comparison of signed values. Each differs from its opposite in the lowest bit.
type relation int

const (
	equal relation = iota
	notEqual
	less
	_
	greater
	notGreater
	relations
)

// The file is mapped twice: to be executed, and as a private copy to be written.
const (
	codeAddress = 0x400000
	dataAddress = 0x800000
	fileHeader  = 64
	segmentSize = 56
	headersSize = fileHeader + 2*segmentSize
)

// assembler turns statements into code, and collects the data that they use.
type assembler struct {
	*processor
	memory []byte
}

// data returns the address of a copy of a value of fixed size.
func (a *assembler) data(value any) number {
	address := number(dataAddress + headersSize + len(a.memory))
	a.memory = encode(a.memory, value)
	a.memory = append(a.memory, make([]byte, -len(a.memory)&7)...)
	return address
}

func (a *assembler) text(text string) number { return a.data([]byte(text + "\x00")) }

func (a *assembler) duration(d time.Duration) number {
	return a.data([2]int64{int64(d / time.Second), int64(d % time.Second)})
}

// assign fills a register that the operand does not itself use.
func (a *assembler) assign(to register, value operand) code {
	switch value := value.(type) {
	case number:
		return a.constant(to, uint32(value))
	case sum:
		return append(a.constant(to, value.plus), a.add(to, a.variables[value.variable])...)
	default:
		return a.assign(to, sum{variable: value.(variable)})
	}
}

func (a *assembler) set(v variable, value number) code { return a.assign(a.variables[v], value) }

func (a *assembler) increase(v, by variable) code { return a.add(a.variables[v], a.variables[by]) }

func (a *assembler) decrease(v, by variable) code { return a.subtract(a.variables[v], a.variables[by]) }

// read sets a variable to the 32 bits at an address.
func (a *assembler) read(v variable, address number) code {
	return append(a.assign(a.scratch, address), a.load(a.variables[v], a.scratch)...)
}

// call makes a system call, whose further arguments are 0.
func (a *assembler) call(into variable, call systemCall, arguments ...operand) (steps code) {
	for i, to := range a.arguments {
		var value operand = number(0)
		if i < len(arguments) {
			value = arguments[i]
		}
		steps = append(steps, a.assign(to, value)...)
	}
	return slices.Concat(steps, a.constant(a.callNumber, a.calls[call]), a.trap, a.constant(a.variables[into], 0), a.add(a.variables[into], a.callResult))
}

func (a *assembler) test(v variable, value operand) code {
	return append(a.assign(a.scratch, value), a.compare(a.variables[v], a.scratch)...)
}

func (a *assembler) when(v variable, is relation, value operand, body ...code) code {
	steps := slices.Concat(body...)
	return slices.Concat(a.test(v, value), a.branch(is^1, a.branchSize+len(steps)), steps)
}

// repeatWhile runs the body at least once.
func (a *assembler) repeatWhile(v variable, is relation, value operand, body ...code) code {
	steps := append(slices.Concat(body...), a.test(v, value)...)
	return append(steps, a.branch(is, -len(steps))...)
}

func (a *assembler) forever(body ...code) code { return a.repeatWhile(result, equal, result, body...) }

// link returns an ELF file of the headers, the data and the code.
func (a *assembler) link(steps code) []byte {
	start := uint64(headersSize + len(a.memory))
	size := start + uint64(len(steps))
	header := elf.Header64{
		Type: uint16(elf.ET_EXEC), Machine: uint16(a.machine), Version: uint32(elf.EV_CURRENT), Entry: codeAddress + start,
		Phoff: fileHeader, Ehsize: fileHeader, Phentsize: segmentSize, Phnum: 2,
	}
	copy(header.Ident[:], append([]byte(elf.ELFMAG), byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)))
	segment := func(address uint64, flags elf.ProgFlag) elf.Prog64 {
		return elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(flags), Vaddr: address, Paddr: address, Filesz: size, Memsz: size, Align: 64 << 10}
	}
	return encode(nil, header, segment(codeAddress, elf.PF_R|elf.PF_X), segment(dataAddress, elf.PF_R|elf.PF_W), a.memory, steps)
}

func encode(to []byte, values ...any) []byte {
	for _, value := range values {
		to, _ = binary.Append(to, binary.LittleEndian, value) // which fails only for a type of no fixed size
	}
	return to
}
