//! `quasirand devices`.

use std::io::Write;

use quasirand::{Device, ErrorKind};

pub fn list(out: &mut impl Write) -> crate::Result {
    let describe = |device: quasirand::Result<Device>| {
        device
            .and_then(|device| device.describe())
            .unwrap_or_else(|why| format!("unavailable: {why}"))
    };
    writeln!(out, "cpu     {}", describe(Ok(Device::cpu())))?;
    for vendor in ["cuda", "hip"] {
        for index in 0.. {
            let name = format!("{vendor}:{index}");
            let device = name.parse::<Device>();
            let is_past_last =
                device.as_ref().is_err_and(|why| why.kind() == ErrorKind::Unavailable);
            if !is_past_last || index == 0 {
                writeln!(
                    out,
                    "{:7} {}",
                    if is_past_last { vendor } else { &name },
                    describe(device)
                )?;
            }
            if is_past_last {
                break;
            }
        }
    }
    Ok(())
}
