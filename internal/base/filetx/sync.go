package filetx

import "os"

// batch makes a number of new files durable together.
type batch struct{ wholeFileSystem bool }

// newBatch syncs a few files one by one, since syncing the file system would also wait for other programs' writes.
func newBatch(files int) batch {
	const few = 16
	return batch{wholeFileSystem: canSyncFileSystem && files > few}
}

// add is for each file once it is written.
func (b batch) add(f *os.File) error {
	if b.wholeFileSystem {
		return nil
	}
	return flush(f)
}

// finish returns once the files, and their names in the folder, would outlast a power cut.
func (b batch) finish(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	if b.wholeFileSystem {
		return syncFileSystem(folder)
	}
	_ = folder.Sync() // Windows and some network file systems cannot sync a folder
	return nil
}
