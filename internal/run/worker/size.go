package worker

import (
	"fmt"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/capacity"
)

// Budget is the bytes of memory for all of a server's workers, and can be the value of a flag.
// Zero stands for half of what the container, or else the machine, has.
type Budget int64

// BudgetUsage describes that flag.
const BudgetUsage = "the memory for all templates, Starlark and KCL together, as a `size` such as 2Gi (default half of the container's limit)"

// minBudget has room for two small workers and one other.
const minBudget = 512 << 20

// Bytes returns the size that holds.
func (b Budget) Bytes() int64 {
	if b == 0 {
		b = Budget(capacity.Memory() / 2)
	}
	return max(int64(b), minBudget)
}

// Set reads a Kubernetes quantity.
func (b *Budget) Set(text string) error {
	limits, err := function.ParseLimits(text, "", "")
	if err != nil || limits.Memory < minBudget {
		return fmt.Errorf("it must be a size of at least %s, such as 2Gi", function.FormatMemory(minBudget))
	}
	*b = Budget(limits.Memory)
	return nil
}

func (b *Budget) String() string {
	if *b == 0 {
		return ""
	}
	return function.FormatMemory(int64(*b))
}

// Type names the value in a flag's help.
func (*Budget) Type() string { return "size" }
