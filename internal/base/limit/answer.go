package limit

import "fmt"

// CallMemory is how many bytes a script, a template or a KCL program may take, unless its step says otherwise.
const CallMemory = 1 << 30

// answerGrowth bounds what a server decodes, which takes up to thirty times its size.
const answerGrowth = 8 << 20

// ErrAnswer is the error for an answer past [Answer].
var ErrAnswer = fmt.Errorf("the function's output is over the limit of %d MiB more than twice its input", answerGrowth>>20)

// Answer returns the size in bytes of the longest output that a server decodes for an input.
func Answer(input int) int { return 2*input + answerGrowth }
