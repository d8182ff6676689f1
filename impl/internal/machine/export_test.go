package machine

// Reader returns a machine that keeps the provisioning which m has now, as a concurrent call of Prepare does.
func (m *Machine) Reader() *Machine {
	reader := &Machine{}
	reader.provisioned.Store(m.provisioned.Load())
	return reader
}
