//! The map's picture, in a format that browsers show.

use std::error::Error;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use q3_fs::FileReader;
use tinytga::{Bpp, RawPixel, RawTga};
use tracing::warn;

/// Most level shots are 256 pixels square, and the largest a few times that. These bound the memory
/// that a pk3 can make the server spend.
const MAX_FILE_BYTES: u64 = 8 << 20;
const MAX_SIDE: u32 = 2048;

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// An image file.
pub struct Picture {
    /// Its MIME type.
    pub media_type: &'static str,
    /// Its contents.
    pub bytes: Bytes,
}

/// Reads `file` into `picture`, away from the threads that serve.
pub async fn load(extension: &'static str, file: FileReader, picture: Arc<OnceLock<Picture>>) {
    let holder = file.os_path().to_owned();
    match tokio::task::spawn_blocking(move || read(extension, file)).await {
        Ok(Ok((media_type, bytes))) => _ = picture.set(Picture { media_type, bytes }),
        Ok(Err(cause)) => warn!("cannot show the level shot in {}: {cause}", holder.display()),
        // The program is ending.
        Err(_) => {}
    }
}

/// The picture in `file`, and its MIME type.
pub fn read(extension: &str, file: FileReader) -> Result<(&'static str, Bytes), String> {
    if file.len() > MAX_FILE_BYTES {
        return Err(format!("it is over {} MiB", MAX_FILE_BYTES >> 20));
    }
    let bytes = file.into_bytes().map_err(|cause| cause.to_string())?;
    let (media_type, bytes) = match extension {
        "tga" => ("image/png", tga_to_png(&bytes).map_err(|cause| cause.to_string())?),
        "png" => ("image/png", bytes),
        _ => ("image/jpeg", bytes),
    };
    Ok((media_type, bytes.into()))
}

/// Takes the kinds that the game does: grey or true colour, plain or run-length coded.
fn tga_to_png(file: &[u8]) -> Outcome<Vec<u8>> {
    let tga = RawTga::from_slice(file).map_err(|cause| format!("it is not a TGA ({cause:?})"))?;
    let (width, height, depth) = (tga.size().width, tga.size().height, tga.image_data_bpp());
    if tga.color_map().is_some() || depth == Bpp::Bits16 {
        return Err("it has a palette or 16-bit colour, which the game cannot show either".into());
    }
    if ![width, height].iter().all(|side| (1..=MAX_SIDE).contains(side)) {
        return Err(format!("it is {width} by {height} pixels; the limit is {MAX_SIDE}").into());
    }
    let mut pixels = vec![[0; 3]; (width * height) as usize];
    for RawPixel { position, color } in tga.pixels() {
        let [blue, green, red, _] = color.to_le_bytes();
        pixels[position.y as usize * width as usize + position.x as usize] =
            if depth == Bpp::Bits8 { [blue; 3] } else { [red, green, blue] };
    }
    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.write_header()?.write_image_data(pixels.as_flattened())?;
    Ok(png)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tga(kind: u8, [width, height]: [u16; 2], depth: u8, data: &[u8]) -> Vec<u8> {
        let start = [0, 0, kind, 0, 0, 0, 0, 0, 0, 0, 0, 0];
        [&start[..], &width.to_le_bytes(), &height.to_le_bytes(), &[depth, 0], data].concat()
    }

    fn converted(tga: &[u8]) -> Vec<u8> {
        let png = std::io::Cursor::new(tga_to_png(tga).unwrap());
        let mut reader = png::Decoder::new(png).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut pixels).unwrap();
        pixels
    }

    #[test]
    fn rows_and_channels_are_turned_around() {
        assert_eq!(converted(&tga(2, [1, 2], 24, &[1, 2, 3, 4, 5, 6])), [6, 5, 4, 3, 2, 1]);
        assert_eq!(converted(&tga(10, [2, 1], 32, &[0x81, 1, 2, 3, 0])), [3, 2, 1, 3, 2, 1]);
        assert_eq!(converted(&tga(3, [1, 1], 8, &[7])), [7, 7, 7]);
    }

    #[test]
    fn broken_files_are_refused_or_padded() {
        for file in [vec![1, 2, 3], tga(2, [0, 4], 24, &[]), tga(10, [65_535; 2], 24, &[])] {
            assert!(tga_to_png(&file).is_err());
        }
        for kind in [2, 10] {
            assert_eq!(converted(&tga(kind, [4, 4], 24, &[0x7f, 1, 2, 3, 4])).len(), 48);
        }
    }
}
