//! One request to the ssh-agent. The client crates would add some fifty dependencies for it.

use std::io::{self, Read, Write};

use super::public_key::PublicKey;

const SIGN_REQUEST: u8 = 13;
const SIGN_RESPONSE: u8 = 14;
const SIGNATURE_BYTES: usize = 64;

#[cfg(unix)]
fn connect() -> io::Result<impl Read + Write> {
    let socket = std::env::var_os("SSH_AUTH_SOCK").ok_or_else(|| io::Error::other("SSH_AUTH_SOCK is not set"))?;
    std::os::unix::net::UnixStream::connect(socket)
}

#[cfg(not(unix))]
fn connect() -> io::Result<impl Read + Write> {
    std::fs::File::options().read(true).write(true).open(r"\\.\pipe\openssh-ssh-agent")
}

fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

pub fn sign(key: &PublicKey, message: &[u8]) -> io::Result<Vec<u8>> {
    let blob = [with_length(b"ssh-ed25519"), with_length(key.raw())].concat();
    let request = [vec![SIGN_REQUEST], with_length(&blob), with_length(message), vec![0; 4]].concat();
    if request.len() > 256 << 10 {
        return Err(io::Error::other(
            "the record is larger than the 256 KiB that an agent signs; use a private key file, or fewer report files",
        ));
    }
    let mut agent = connect()?;
    agent.write_all(&with_length(&request))?;
    let mut length = [0; 4];
    agent.read_exact(&mut length)?;
    let mut reply = Vec::new();
    agent.take(u32::from_be_bytes(length).min(4096).into()).read_to_end(&mut reply)?;
    match (reply.first(), reply.last_chunk::<SIGNATURE_BYTES>()) {
        (Some(&SIGN_RESPONSE), Some(signature)) if key.verifies(message, signature) => Ok(signature.to_vec()),
        _ => Err(io::Error::other("it does not hold this key")),
    }
}
