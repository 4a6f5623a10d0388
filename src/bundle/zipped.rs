//! A bundle as one file.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{BundleError, files_in, unwritable};
use crate::kit::{KIT_FOLDER, SCRIPT_FILE};

/// The bundle's files lie at the top of the zip, so `sha256sum -c SHA256SUMS` works where it is unpacked.
pub fn zip(bundle: &Path, writer: impl Write + Seek) -> Result<(), BundleError> {
    let files = files_in(bundle)?;
    let write = || -> io::Result<()> {
        let mut zip = ZipWriter::new(writer);
        let options =
            SimpleFileOptions::default().compression_method(CompressionMethod::Deflated).unix_permissions(0o644);
        for file in &files {
            let is_script = *file == format!("{KIT_FOLDER}/{SCRIPT_FILE}");
            zip.start_file(file, if is_script { options.unix_permissions(0o755) } else { options })?;
            io::copy(&mut File::open(bundle.join(file))?, &mut zip)?;
        }
        zip.finish()?.flush()
    };
    write().map_err(unwritable(Path::new("the zip")))
}
