// Package vault encrypts what must be read back, such as keys' secrets and projects' secrets. Its
// key is a file in the home, so that a copy of the catalog alone gives none of them away.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const keySize = 32

// Vault is the path of a key file, which the first Seal makes.
type Vault string

// Of returns the vault of a home.
func Of(home string) Vault { return Vault(filepath.Join(home, "master.key")) }

// Seal encrypts a secret as text. The label says whose it is: it opens under no other.
func (v Vault) Seal(label, secret string) (string, error) {
	box, err := v.box()
	if errors.Is(err, fs.ErrNotExist) {
		if err = v.create(); err == nil {
			box, err = v.box()
		}
	}
	if err != nil {
		return "", err
	}
	return base64.StdEncoding.EncodeToString(box.Seal(nil, nil, []byte(secret), []byte(label))), nil
}

// Open decrypts what Seal returned.
func (v Vault) Open(label, sealed string) (string, error) {
	box, err := v.box()
	if err != nil {
		return "", fmt.Errorf("cannot decrypt %s: %w", label, err)
	}
	secret, err := base64.StdEncoding.DecodeString(sealed)
	if err == nil {
		secret, err = box.Open(nil, nil, secret, []byte(label))
	}
	if err != nil {
		return "", fmt.Errorf("cannot decrypt %s: %s is not the file that it was encrypted with", label, v)
	}
	return string(secret), nil
}

func (v Vault) box() (cipher.AEAD, error) {
	key, err := os.ReadFile(string(v))
	if err != nil {
		return nil, err
	}
	if len(key) != keySize {
		return nil, fmt.Errorf("%s is damaged: restore it from a backup", v)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// create makes the key file appear whole. Of several processes that try at once, one wins.
func (v Vault) create() error {
	dir, err := os.Open(filepath.Dir(string(v)))
	if err != nil {
		return err
	}
	defer dir.Close()
	file, err := os.CreateTemp(dir.Name(), ".master.key-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	key := make([]byte, keySize)
	rand.Read(key)
	_, err = file.Write(key)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), string(v)); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return dir.Sync()
}
