package codec

import (
	"crypto/ecdh"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tac/tac/impl/wire"
)

const (
	privateLabel = "PRIVATE KEY"
	publicLabel  = "PUBLIC KEY"
)

func pemOf(label string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der})
}

func derOf(file []byte) []byte {
	if block, _ := pem.Decode(file); block != nil {
		return block.Bytes
	}
	return nil
}

// readPrivate reads a private key from a file with the given content.
func readPrivate(content []byte) (*wire.PrivateKey, error) {
	file, err := os.CreateTemp("", "key")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	return wire.ReadPrivateKey(file.Name())
}

// fileFormats requires files that are identical to the peer's, and reads those.
func fileFormats(p pair, _ string) error {
	private, public := p.theirs.Files()
	ourPrivate, privateErr := p.ours.PEM()
	ourPublic, publicErr := p.ours.Public().PEM()
	read, readErr := readPrivate(private)
	if err := errors.Join(privateErr, publicErr, p.isPrivate(read, readErr)); err != nil {
		return err
	}
	again, againErr := read.PEM()
	signature, signErr := read.Sign([]byte("message"), "context")
	if err := errors.Join(againErr, signErr); err != nil {
		return err
	}
	return errors.Join(
		same("the private file", string(ourPrivate), string(private)),
		same("the private file of a key that was read", string(again), string(private)),
		same("the public file", string(ourPublic), string(public)),
		same("the peer's verdict on a key that was read", p.theirs.Verify([]byte("message"), "context", signature), true),
		p.isPublic(wire.ParsePublicKey(public)),
	)
}

func damagedFiles(p pair, _ string) error {
	private, public := p.theirs.Files()
	privateDER, publicDER := derOf(private), derOf(public)
	var info publicKeyInfo
	if _, err := asn1.Unmarshal(publicDER, &info); err != nil {
		return err
	}
	all := []error{
		refused(readPrivate(private[:len(private)/2]))("no complete PEM block", privateLabel),
		refused(wire.ParsePublicKey(public[:len(public)/2]))("no complete PEM block", publicLabel),
		refused(readPrivate(pemOf(privateLabel, privateDER[:len(privateDER)-1])))("private key"),
		refused(wire.ParsePublicKey(pemOf(publicLabel, publicDER[:len(publicDER)-1])))("public key"),
		refused(readPrivate(pemOf(privateLabel, publicDER)))("private key"),
		refused(wire.ParsePublicKey(pemOf(publicLabel, privateDER)))("public key"),
	}
	for _, size := range []int{len(info.Key.Bytes) - 1, len(info.Key.Bytes) + 1} {
		file, err := publicFile(info.Algorithm.Algorithm, size)
		all = append(all, err, refused(wire.ParsePublicKey(file))("public key"))
	}
	return errors.Join(all...)
}

type publicKeyInfo struct {
	Algorithm pkix.AlgorithmIdentifier
	Key       asn1.BitString
}

// publicFile holds a key of zero bytes.
func publicFile(algorithm asn1.ObjectIdentifier, size int) ([]byte, error) {
	key := asn1.BitString{Bytes: make([]byte, size), BitLength: 8 * size}
	der, err := asn1.Marshal(publicKeyInfo{pkix.AlgorithmIdentifier{Algorithm: algorithm}, key})
	return pemOf(publicLabel, der), err
}

// foreignKeys offers Ed448, which circl would read, and X25519, which crypto/x509 would.
func foreignKeys() error {
	ed448 := asn1.ObjectIdentifier{1, 3, 101, 113}
	ed448Public, publicErr := publicFile(ed448, 57)
	octets, octetsErr := asn1.Marshal(make([]byte, 114))
	ed448Private, privateErr := asn1.Marshal(struct {
		Version   int
		Algorithm pkix.AlgorithmIdentifier
		Key       []byte
	}{0, pkix.AlgorithmIdentifier{Algorithm: ed448}, octets})
	x25519, x25519Err := ecdh.X25519().NewPrivateKey(seed(1))
	if err := errors.Join(publicErr, octetsErr, privateErr, x25519Err); err != nil {
		return err
	}
	x25519Private, privateErr := x509.MarshalPKCS8PrivateKey(x25519)
	x25519Public, publicErr := x509.MarshalPKIXPublicKey(x25519.PublicKey())
	return errors.Join(privateErr, publicErr,
		refused(wire.ParsePublicKey(ed448Public))("Ed448", "ML-DSA"),
		refused(readPrivate(pemOf(privateLabel, ed448Private)))("Ed448", "ML-DSA"),
		refused(wire.ParsePublicKey(pemOf(publicLabel, x25519Public)))("ML-DSA"),
		refused(readPrivate(pemOf(privateLabel, x25519Private)))("ML-DSA"),
	)
}

// asSaved writes an ASCII file again as editors and shells do.
func asSaved(file []byte) map[string][]byte {
	text := string(file)
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	utf16 := func(order binary.AppendByteOrder) (encoded []byte) {
		for _, c := range "\ufeff" + windows {
			encoded = order.AppendUint16(encoded, uint16(c))
		}
		return encoded
	}
	return map[string][]byte{
		"CRLF":              []byte(windows),
		"blank lines":       []byte("\n\n" + text + "\n\n"),
		"no last newline":   []byte(strings.TrimSpace(text)),
		"trailing spaces":   []byte(strings.ReplaceAll(text, "\n", " \n")),
		"notes around it":   []byte("The key of caf\xe9\n" + text + "made today\n"),
		"a byte order mark": []byte("\ufeff" + windows),
		"UTF-16LE":          utf16(binary.LittleEndian),
		"UTF-16BE":          utf16(binary.BigEndian),
	}
}

func savedFiles(p pair, _ string) error {
	private, public := p.theirs.Files()
	publics := asSaved(public)
	var all []error
	for name, file := range asSaved(private) {
		if err := errors.Join(p.isPrivate(readPrivate(file)), p.isPublic(wire.ParsePublicKey(publics[name]))); err != nil {
			all = append(all, fmt.Errorf("%s: %w", name, err))
		}
	}
	return errors.Join(all...)
}

// listing describes each file of a folder by its name, mode and content.
func listing(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	var text string
	for _, entry := range entries {
		info, infoErr := entry.Info()
		content, readErr := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err := errors.Join(infoErr, readErr); err != nil {
			return "", err
		}
		text += fmt.Sprintf("%s %o %s", entry.Name(), info.Mode().Perm(), content)
	}
	return text, err
}

func writingFiles(p pair, dir string) error {
	name := filepath.Join(dir, "a.b")
	if err := p.ours.WriteFiles(name); err != nil {
		return err
	}
	private, public := p.theirs.Files()
	files, err := listing(dir)
	return errors.Join(err,
		same("the folder", files, fmt.Sprintf("a.b.key 600 %sa.b.pub 644 %s", private, public)),
		p.isPrivate(wire.ReadPrivateKey(name+".key")),
		p.isPublic(wire.ReadPublicKey(name+".pub")),
	)
}

// existingFiles requires that neither half of a key replaces a file, or is left behind alone.
func existingFiles(p pair, dir string) error {
	for _, existing := range []string{"k.key", "k.pub"} {
		path := filepath.Join(dir, existing)
		if err := os.WriteFile(path, []byte("precious"), 0o600); err != nil {
			return err
		}
		writeErr := p.ours.WriteFiles(filepath.Join(dir, "k"))
		files, listErr := listing(dir)
		if err := errors.Join(listErr, os.Remove(path),
			same(fmt.Sprintf("whether the error (%v) is that a file exists", writeErr), errors.Is(writeErr, fs.ErrExist), true),
			same(fmt.Sprintf("the folder after the error (%v)", writeErr), files, existing+" 600 precious"),
		); err != nil {
			return err
		}
	}
	return nil
}

func wrongFiles(p pair, dir string) error {
	private, public := p.theirs.Files()
	path := func(name string) string { return filepath.Join(dir, name) }
	for name, content := range map[string][]byte{
		"private": private, "public": public, "empty": nil, "encrypted": pemOf("ENCRYPTED PRIVATE KEY", derOf(private)),
	} {
		if err := os.WriteFile(path(name), content, 0o600); err != nil {
			return err
		}
	}
	_, missing := wire.ReadPublicKey(path("missing"))
	return errors.Join(
		same(fmt.Sprintf("whether the error (%v) is that a file is missing", missing), errors.Is(missing, fs.ErrNotExist), true),
		refused(wire.ReadPublicKey(path("private")))(path("private"), `holds a PEM "PRIVATE KEY", and a "PUBLIC KEY"`),
		refused(wire.ReadPrivateKey(path("public")))(path("public"), `holds a PEM "PUBLIC KEY", and a "PRIVATE KEY"`),
		refused(wire.ReadPrivateKey(path("encrypted")))(path("encrypted"), "ENCRYPTED"),
		refused(wire.ReadPrivateKey(path("empty")))(path("empty"), "no complete PEM block"),
	)
}
