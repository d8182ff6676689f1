package schemata

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"unsafe"
)

// Switches is how many switches there can be.
const Switches = 1 << 18

// BoardSuffix ends the name of a board's file. A process finds that file among the entries of PATH, because
// testscript, like many a test, passes almost no other variable on to the programs that it starts.
const BoardSuffix = ".tac-board"

// memoryLimit turns a mutant that allocates without end into a crash of its own process.
const memoryLimit = 4 << 30

// Board is the memory that the campaign shares with the processes of one run. It keeps the notes of a process that is killed.
type Board struct {
	// Watching asks for a note of each switch that would have changed a value, had it been on.
	Watching bool
	// Limited puts a limit on each process's memory.
	Limited bool
	// Failing is one more than the switch of a call that fails once in each process, or 0. Failed says that it did.
	Failing int64
	Failed  bool
	// Turns counts the turns of all loops. The process whose turn is number Fuel ends.
	Turns, Fuel atomic.Int64

	On, Noted [Switches]bool
}

var board = new(Board)

func init() {
	for _, entry := range slices.Backward(filepath.SplitList(os.Getenv("PATH"))) {
		if strings.HasSuffix(entry, BoardSuffix) {
			attach(entry)
			return
		}
	}
}

func attach(path string) {
	var err error
	if board, err = mapBoard(path, 0); err != nil {
		fmt.Fprintln(os.Stderr, "choosing a mutant:", err)
		os.Exit(Misused)
	}
	failing.Store(board.Failing)
	if board.Limited {
		// A system that refuses the limit has a lower one, or none to set.
		_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: memoryLimit, Max: memoryLimit})
	}
}

// NewBoard makes a board's file, with every switch off. The caller closes the board.
func NewBoard(path string) (*Board, error) { return mapBoard(path, os.O_CREATE|os.O_EXCL) }

const boardSize = unsafe.Sizeof(Board{})

func mapBoard(path string, flags int) (*Board, error) {
	file, err := os.OpenFile(path, os.O_RDWR|flags, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := file.Truncate(int64(boardSize)); err != nil {
		return nil, err
	}
	memory, err := syscall.Mmap(int(file.Fd()), 0, int(boardSize), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	return (*Board)(unsafe.Pointer(&memory[0])), nil
}

// Close releases the memory of a board from [NewBoard], and leaves its file.
func (b *Board) Close() error {
	return syscall.Munmap(unsafe.Slice((*byte)(unsafe.Pointer(b)), boardSize))
}
