package wire_test

import (
	"bytes"
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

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
