package wire_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/tac/tac/impl/wire"
	"github.com/tac/tac/internal/vectors"
	"github.com/tac/tac/target"
)

type hexBytes []byte

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.DecodeString(string(text))
	return err
}

func TestNISTVectors(t *testing.T) {
	type vector struct {
		ParameterSet                          wire.Algorithm
		TcID                                  int
		Seed, PK, Message, Context, Signature hexBytes
		TestPassed                            bool
	}
	file := vectors.Read[struct{ KeyGen, SigVer []vector }](t, "nist-mldsa.json.gz")
	if len(file.KeyGen) != 75 || len(file.SigVer) != 45 {
		t.Fatalf("read %d and %d vectors", len(file.KeyGen), len(file.SigVer))
	}
	for _, v := range file.KeyGen {
		key, err := wire.NewPrivateKey(v.ParameterSet, v.Seed)
		require.NoError(t, err)
		if key.Public().Hex() != hex.EncodeToString(v.PK) {
			t.Errorf("key generation %d gives another key", v.TcID)
		}
	}
	for _, v := range file.SigVer {
		key, err := wire.NewPublicKey(v.ParameterSet, v.PK)
		require.NoError(t, err)
		if key.Verify(v.Message, string(v.Context), v.Signature) != v.TestPassed {
			t.Errorf("verification %d: want %t", v.TcID, v.TestPassed)
		}
	}
}

func TestRFC8032Vectors(t *testing.T) {
	file := vectors.Read[[]struct{ SecretKey, PublicKey, Message, Signature hexBytes }](t, "rfc8032-ed25519.json")
	if len(file) != 5 {
		t.Fatalf("read %d vectors", len(file))
	}
	for i, v := range file {
		key, err := wire.NewPrivateKey(wire.Ed25519, v.SecretKey)
		require.NoError(t, err)
		signature, err := key.Sign(v.Message, "")
		require.NoError(t, err)
		if key.Public().Hex() != hex.EncodeToString(v.PublicKey) || !bytes.Equal(signature, v.Signature) || !key.Public().Verify(v.Message, "", v.Signature) {
			t.Errorf("vector %d differs", i)
		}
	}
}

func TestMLDSAIsRandomizedAndBoundToItsContext(t *testing.T) {
	for _, algorithm := range []wire.Algorithm{wire.MLDSA44, wire.MLDSA65, wire.MLDSA87} {
		key, message := target.NewKey(algorithm), []byte("message")
		first, _ := key.Sign(message, "a")
		second, _ := key.Sign(message, "a")
		if bytes.Equal(first, second) {
			t.Errorf("%s signs deterministically", algorithm)
		}
		if public := key.Public(); !public.Verify(message, "a", first) || public.Verify(message, "b", first) || public.Verify(message, "a", append(first, 0)) {
			t.Errorf("%s verifies wrongly", algorithm)
		}
	}
}

func TestASignatureWithNoContextOrAnotherLengthIsRefused(t *testing.T) {
	for _, algorithm := range wire.Algorithms() {
		key, message := target.NamedKey(algorithm, "key"), []byte("message")
		signature, err := key.Sign(message, "")
		require.NoError(t, err)
		require.Equal(t, algorithm == wire.Ed25519, key.Public().Verify(message, "a", signature), algorithm)
		require.False(t, key.Public().Verify(message, "", append(signature, 0)), algorithm)
		require.False(t, key.Public().Verify(message, "", signature[:len(signature)-1]), algorithm)
	}
}

func TestKeysAndTheListOfAlgorithmsShareNoMemoryWithTheCaller(t *testing.T) {
	clear(wire.Algorithms())
	require.Equal(t, []wire.Algorithm{wire.MLDSA44, wire.MLDSA65, wire.MLDSA87, wire.Ed25519}, wire.Algorithms())
	for _, algorithm := range wire.Algorithms() {
		seed := bytes.Repeat([]byte{7}, 32)
		private, err := wire.NewPrivateKey(algorithm, seed)
		require.NoError(t, err)
		require.Equal(t, bytes.Repeat([]byte{7}, 32), seed)
		raw, err := hex.DecodeString(private.Public().Hex())
		require.NoError(t, err)
		public, err := wire.NewPublicKey(algorithm, raw)
		require.NoError(t, err)
		clear(seed)
		clear(raw)
		require.Equal(t, private.Public().Hex(), public.Hex())
		require.True(t, wire.Verify(target.Sign(private, manyGrants(1)), public))
	}
}

func fileWith(t *testing.T, content []byte) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestKeyFiles(t *testing.T) {
	for _, algorithm := range wire.Algorithms() {
		key := target.NewKey(algorithm)
		private, err := key.PEM()
		require.NoError(t, err)
		public, err := key.Public().PEM()
		require.NoError(t, err)
		saved := func(text []byte) []byte {
			return []byte("\r\n" + strings.ReplaceAll(string(text), "\n", "\r\n") + "\r\n")
		}
		if got, err := wire.ReadPrivateKey(fileWith(t, saved(private))); err != nil || got.Public().Hex() != key.Public().Hex() {
			t.Errorf("%s private: %v", algorithm, err)
		}
		if got, err := wire.ParsePublicKey(saved(public)); err != nil || got.Hex() != key.Public().Hex() || got.Algorithm() != algorithm {
			t.Errorf("%s public: %v", algorithm, err)
		}
		if _, err := wire.ParsePublicKey(private); err == nil || !strings.Contains(err.Error(), `"PRIVATE KEY"`) {
			t.Errorf("a private key where a public one belongs: %v", err)
		}
		if _, err := wire.ReadPrivateKey(fileWith(t, private[:60])); err == nil {
			t.Error("half a file was read as a key")
		}
	}
}

func TestKeyFilesWithOpenSSL(t *testing.T) {
	if out, _ := exec.Command("openssl", "list", "-signature-algorithms").Output(); !bytes.Contains(out, []byte("ML-DSA-44")) {
		t.Skip("not run: no OpenSSL with ML-DSA is on PATH")
	}
	openssl := func(args ...string) []byte {
		out, err := exec.Command("openssl", args...).Output()
		require.NoError(t, err)
		return out
	}
	for _, algorithm := range wire.Algorithms() {
		ours, err := target.NewKey(algorithm).PEM()
		require.NoError(t, err)
		for _, private := range [][]byte{ours, openssl("genpkey", "-algorithm", string(algorithm))} {
			path := fileWith(t, private)
			key, err := wire.ReadPrivateKey(path)
			require.NoError(t, err)
			public, err := key.Public().PEM()
			require.NoError(t, err)
			if !bytes.Equal(public, openssl("pkey", "-in", path, "-pubout")) {
				t.Errorf("%s: OpenSSL derives another public key file", algorithm)
			}
		}
	}
}

func TestAKeyFileIsReadAnewEachTimeAndOnlyItsFirstBlockCounts(t *testing.T) {
	path := fileWith(t, nil)
	for _, names := range [][]string{{"a", "b"}, {"b", "a"}, {"c", "b"}} {
		var private, public []byte
		for _, name := range names {
			key := target.NamedKey(wire.Ed25519, name)
			block, err := key.PEM()
			require.NoError(t, err)
			private = append(private, block...)
			block, err = key.Public().PEM()
			require.NoError(t, err)
			public = append(public, block...)
		}
		want := target.NamedKey(wire.Ed25519, names[0]).Public().Hex()
		require.NoError(t, os.WriteFile(path, private, 0o600))
		key, err := wire.ReadPrivateKey(path)
		require.NoError(t, err)
		require.Equal(t, want, key.Public().Hex())
		require.NoError(t, os.WriteFile(path, public, 0o600))
		read, err := wire.ReadPublicKey(path)
		require.NoError(t, err)
		require.Equal(t, want, read.Hex())

		require.NoError(t, os.WriteFile(path, append(public, private...), 0o600))
		_, err = wire.ReadPrivateKey(path)
		require.ErrorContains(t, err, `holds a PEM "PUBLIC KEY"`)
	}
}

func TestKeyFilesTakeTheirNameAsItIsAndAreNeverWrittenTwice(t *testing.T) {
	dir := t.TempDir()
	for i, name := range []string{"k", "k.key.key", "k.pub.pub", "k.pem", "k ", " k", "k.", "$k", "~", "%s", "k*"} {
		key, path := target.NamedKey(wire.Algorithms()[i%4], name), filepath.Join(dir, name)
		require.NoError(t, key.WriteFiles(path))
		require.ErrorIs(t, key.WriteFiles(path), os.ErrExist)
		private, err := wire.ReadPrivateKey(path + ".key")
		require.NoError(t, err)
		public, err := wire.ReadPublicKey(path + ".pub")
		require.NoError(t, err)
		require.Equal(t, []wire.Digest{key.Public().Digest(), key.Public().Digest()}, []wire.Digest{private.Public().Digest(), public.Digest()})
	}
}

func TestKeyFilesAreNotWrittenIfEitherNameIsTaken(t *testing.T) {
	for _, taken := range []string{"k.key", "k.pub"} {
		for _, link := range []string{"", "other", "nowhere"} {
			dir := t.TempDir()
			path, other := filepath.Join(dir, taken), filepath.Join(dir, "other")
			require.NoError(t, os.WriteFile(other, []byte("mine"), 0o600))
			if link == "" {
				require.NoError(t, os.Link(other, path))
			} else {
				require.NoError(t, os.Symlink(link, path))
			}
			require.ErrorIs(t, target.NewKey(wire.Ed25519).WriteFiles(filepath.Join(dir, "k")), os.ErrExist)
			left, err := filepath.Glob(filepath.Join(dir, "*"))
			require.NoError(t, err)
			require.Equal(t, []string{path, other}, left)
			content, err := os.ReadFile(other)
			require.NoError(t, err)
			require.Equal(t, "mine", string(content))
		}
	}
}

func TestAKeyIsReadInAnyEncodingAndFromWhateverItsPathNames(t *testing.T) {
	key := target.NamedKey(wire.Ed25519, "key")
	text, err := key.PEM()
	require.NoError(t, err)
	paths := []string{fileWith(t, append(bytes.Repeat([]byte("a comment\n"), 1<<14), text...))}
	for _, marked := range []encoding.Encoding{
		unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		encoded, err := marked.NewEncoder().Bytes(text)
		require.NoError(t, err)
		paths = append(paths, fileWith(t, encoded))
	}

	inner, link := filepath.Join(filepath.Dir(fileWith(t, text)), "inner"), filepath.Join(t.TempDir(), "link")
	require.NoError(t, errors.Join(os.Mkdir(inner, 0o700), os.Symlink(inner, link)))
	pipe, writer, err := os.Pipe()
	require.NoError(t, err)
	defer pipe.Close()
	_, err = writer.Write(text)
	require.NoError(t, errors.Join(err, writer.Close()))

	for _, path := range append(paths, link+"/../key", fmt.Sprint("/dev/fd/", pipe.Fd())) {
		read, err := wire.ReadPrivateKey(path)
		require.NoError(t, err)
		require.Equal(t, key.Public().Hex(), read.Public().Hex())
	}
}

func TestAFileWithTheWrongContentIsNeitherQuotedNorCalledMissing(t *testing.T) {
	private, err := target.NewKey(wire.Ed25519).PEM()
	require.NoError(t, err)
	const none = "found no complete PEM block: a key file starts with -----BEGIN PUBLIC KEY-----"
	for text, want := range map[string]string{
		"": none, "\n": none, string(private[:100]): none, string(private): `the file holds a PEM "PRIVATE KEY", and a "PUBLIC KEY" is needed`,
	} {
		path := fileWith(t, []byte(text))
		_, err := wire.ReadPublicKey(path)
		require.EqualError(t, err, path+": "+want)
		require.NotErrorIs(t, err, os.ErrNotExist)
	}
}
