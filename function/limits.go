package function

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// DefaultTimeout limits a call whose step states no timeout.
const DefaultTimeout = 5 * time.Minute

// Limits is what a step needs, and may not exceed. Zero means not stated.
type Limits struct {
	// Memory is in bytes.
	Memory int64
	// MilliCPU is in thousandths of a core.
	MilliCPU int64
	Timeout  time.Duration
}

// ParseLimits reads two Kubernetes quantities and a duration, any of which may be empty.
func ParseLimits(memory, cpu, timeout string) (limits Limits, err error) {
	if limits.Memory, err = parseQuantity(memory, 1); err != nil || limits.Memory > 0 && limits.Memory < 1<<20 {
		return limits, fmt.Errorf("resources.memory %q is not a size of at least 1Mi, such as 512Mi or 1Gi", memory)
	}
	if limits.MilliCPU, err = parseQuantity(cpu, 1000); err != nil {
		return limits, fmt.Errorf("resources.cpu %q is not a number of cores, such as 2 or 500m", cpu)
	}
	if timeout != "" {
		if limits.Timeout, err = time.ParseDuration(timeout); err != nil || limits.Timeout <= 0 {
			return limits, fmt.Errorf("timeout %q is not a duration, such as 30s or 2m", timeout)
		}
	}
	return limits, nil
}

func parseQuantity(text string, scale float64) (int64, error) {
	if text == "" {
		return 0, nil
	}
	number := strings.TrimRight(text, "mkKMGTPi")
	unit := map[string]float64{
		"": 1, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15,
		"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40, "Pi": 1 << 50,
	}[text[len(number):]]
	value, err := strconv.ParseFloat(number, 64)
	if value = math.Round(value * unit * scale); err != nil || !(value > 0 && value < math.MaxInt64) {
		return 0, strconv.ErrSyntax
	}
	return int64(value), nil
}

// FormatMemory writes a number of bytes as a quantity.
func FormatMemory(bytes int64) string {
	if bytes >= 1<<30 {
		return strconv.FormatFloat(math.Round(float64(bytes)/(1<<30)*100)/100, 'f', -1, 64) + "Gi"
	}
	return strconv.FormatInt((bytes+1<<19)>>20, 10) + "Mi"
}

// OutOfMemoryError is the failure of a function that ran out of memory.
type OutOfMemoryError struct {
	// Limit is the step's resources.memory in bytes, or 0 if it states none.
	Limit int64
}

func (e *OutOfMemoryError) Error() string {
	if e.Limit == 0 {
		return "the function ran out of memory; state what it needs in the step's resources.memory"
	}
	return fmt.Sprintf("the function ran out of memory at its limit of %s; raise the step's resources.memory", FormatMemory(e.Limit))
}
