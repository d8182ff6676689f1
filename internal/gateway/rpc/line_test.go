package rpc_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/tac/tac/internal/gateway/rpc"
)

// readAll reads lines through a buffer of 16 bytes. It lists them, each line that was skipped, and the error that ends them.
func readAll(in io.Reader, limit int) (lines []string) {
	const most = 20
	for r := bufio.NewReaderSize(in, 16); len(lines) < most; {
		line, err := rpc.ReadLine(r, limit)
		if long, isLong := errors.AsType[*rpc.LongLine](err); isLong {
			lines = append(lines, fmt.Sprintf("%s(%v: id %s, request %t)", line, err, long.ID, long.IsRequest))
		} else if err != nil {
			return append(lines, fmt.Sprintf("(%v)", err))
		} else {
			lines = append(lines, string(line))
		}
	}
	return lines
}

func TestOnlyALineFeedEndsALine(t *testing.T) {
	const long = "a line that fills the buffer several times over"
	require.Equal(t, []string{"one", "", "a\rb\r", long, "sixteen bytes...", "(EOF)"},
		readAll(strings.NewReader("one\n\na\rb\r\n"+long+"\nsixteen bytes...\n"), 100))
}

func TestTheLastLineNeedsNoLineFeed(t *testing.T) {
	for _, last := range []string{"x", "sixteen bytes...", "more than sixteen bytes"} {
		require.Equal(t, []string{last, "(EOF)"}, readAll(strings.NewReader(last), 100))
	}
	require.Equal(t, []string{"(EOF)"}, readAll(strings.NewReader(""), 100))
}

func TestALineThatAnErrorCutsShortIsNoLine(t *testing.T) {
	in := io.MultiReader(strings.NewReader("whole\npart"), iotest.ErrReader(errors.New("broken")))
	require.Equal(t, []string{"whole", "(broken)"}, readAll(in, 100))
}

func TestALineOutlastsTheNextRead(t *testing.T) {
	r := bufio.NewReaderSize(strings.NewReader("first\nthe second line\n"), 16)
	first, err := rpc.ReadLine(r, 100)
	require.NoError(t, err)
	_, err = rpc.ReadLine(r, 100)
	require.NoError(t, err)
	require.Equal(t, "first", string(first))
}

func TestALineMayBeAsLongAsTheLimit(t *testing.T) {
	const skipped = "(the line is too long: id , request false)"
	for _, limit := range []int{5, 16, 40} {
		full := strings.Repeat("x", limit)
		require.Equal(t, []string{full, skipped, "next", skipped, "(EOF)"}, readAll(strings.NewReader(full+"\n"+full+"x\nnext\n"+full+"x"), limit))
	}
}

func TestALongLineStillGivesItsID(t *testing.T) {
	params := `"params":{"id":1,"text":"` + strings.Repeat(`\"}`, 40) + `"}`
	text := `{` + params + `,"method":"m","id":2}` + "\n" + `{"id":"an id that spans buffers",` + params + "}\n"
	for _, limit := range []int{5, 50} {
		require.Equal(t, []string{
			"(the line is too long: id 2, request true)", `(the line is too long: id "an id that spans buffers", request false)`, "(EOF)",
		}, readAll(strings.NewReader(text), limit))
	}
}

func TestALongLineIsNotKeptInMemory(t *testing.T) {
	const size = 64 << 10
	in := strings.NewReader(`{"text":"` + strings.Repeat("x", size) + `","id":1}`)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	lines := readAll(in, 100)
	runtime.ReadMemStats(&after)
	require.Equal(t, []string{"(the line is too long: id 1, request false)", "(EOF)"}, lines)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(size))
}

func TestSkimFindsOnlyTheTopLevelID(t *testing.T) {
	for line, id := range map[string]string{
		`{"id":1}`:                             `1`,
		` { "id" : "a" , "result" : NaN } `:    `"a"`,
		`{"result":NaN,"id":1}`:                `1`,
		`{"id":1,"result":{"id":2,"a":3}}`:     `1`,
		`{"result":{"a":{},"id":2},"id":1}`:    `1`,
		`{"result":[[],{"id":2},3],"id":1}`:    `1`,
		`{"id":1,"result":{"cut":"sho`:         `1`,
		`{"id":"a,b}[{]"}`:                     `"a,b}[{]"`,
		`{"id":"a\"}","b":1}`:                  `"a\"}"`,
		`{"a":"\\","id":1}`:                    `1`,
		`{"a":"\\\",\"id\":2,","id":1}`:        `1`,
		`{"a":"","id":1}`:                      `1`,
		`{"i\u0064":1}`:                        `1`,
		`{"id":1,"id":null}`:                   `1`,
		`a prefix {"id":1}`:                    `1`,
		`{"result":{"id":2}}`:                  ``,
		`{"result":[0,"id":2,0]}`:              ``,
		`[{"id":1},{"id":2}]`:                  ``,
		`{"id":[1]}`:                           ``,
		`{"id":null}`:                          ``,
		`{"ID":1}`:                             ``,
		`{"id":12`:                             ``,
		`"id":1,`:                              ``,
		`{"text":"a string with \",\"id\":1"}`: ``,
	} {
		require.Equal(t, id, string(rpc.Skim([]byte(line)).ID), line)
	}
}

func TestSkimTellsARequestByItsMethod(t *testing.T) {
	for line, isRequest := range map[string]bool{
		`{"method":"m"}`: true, `{"method":"m","id":1,"params":NaN}`: true, `{"id":1,"method":"m"}`: true,
		`{"id":1,"result":{"method":"m"}}`: false, `{"id":1,"result":"method"}`: false, ``: false,
	} {
		require.Equal(t, isRequest, rpc.Skim([]byte(line)).IsRequest, line)
	}
}

func TestSkimReadsAtMostAKibibyteOfAMember(t *testing.T) {
	id := strings.Repeat("x", 1024-len(`"id":""`))
	require.Equal(t, `"`+id+`"`, string(rpc.Skim([]byte(`{"a":1,"id":"`+id+`"}`)).ID))
	require.Nil(t, rpc.Skim([]byte(`{"id":"`+id+`x"}`)).ID)
}

func TestALineKeepsEveryOtherByteAtEitherEnd(t *testing.T) {
	odd := []string{"\ufeff", "\u2028", "\u0085"}
	for b := range 256 {
		if b != '\n' {
			odd = append(odd, string([]byte{byte(b)}))
		}
	}
	for _, text := range odd {
		line := text + "x" + text
		require.Equal(t, []string{line, line, "(EOF)"}, readAll(strings.NewReader(line+"\n"+line), 100))
	}
}

func TestALongLineGivesItsIDWhereverABufferEnds(t *testing.T) {
	for pad := range 40 {
		line := `{"a":"` + strings.Repeat("x", pad) + `\\\",\"id\":1,\\","id":"\"2","b":[{"id":3}],"method":"m"}` + "\n"
		const skipped = `(the line is too long: id "\"2", request true)`
		require.Equal(t, []string{skipped, skipped, "(EOF)"}, readAll(strings.NewReader(line+line), 30))
	}
}

func TestSkimFindsAnIDAfterAnyDepthAndAnyNumberOfMembers(t *testing.T) {
	for _, before := range []string{
		`"a":` + strings.Repeat(`{"id":2,"method":"m","a":`, 300) + "0" + strings.Repeat("}", 300) + ",",
		strings.Repeat(`"a":0,`, 300),
		`"a":"` + strings.Repeat("x", 2<<20) + `",`,
	} {
		s := rpc.Skim([]byte("{" + before + `"id":1}`))
		require.Equal(t, "1", string(s.ID))
		require.False(t, s.IsRequest)
	}
}
