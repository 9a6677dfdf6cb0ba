import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createCanvas, GlobalFonts } from '@napi-rs/canvas';
import { ROOT } from '#dev/rig';

const stream = (dictionary, bytes) => `<< ${dictionary} /Length ${bytes.length} >>\nstream\n${bytes}\nendstream`;

/** A PDF of one page. `resource` is object 5. */
function pdf(resources, drawing, resource) {
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    '<< /Type /Pages /Kids [3 0 R] /Count 1 >>',
    `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 150] /Contents 4 0 R /Resources << ${resources} >> >>`,
    stream('', drawing),
    resource,
    '<< /Title (Notice) /CreationDate (D:20260501080000Z) >>',
  ];
  let file = '%PDF-1.4\n';
  const offsets = objects.map((object, at) => {
    const offset = file.length;
    file += `${at + 1} 0 obj\n${object}\nendobj\n`;
    return `${String(offset).padStart(10, '0')} 00000 n \n`;
  });
  const trailer = `trailer << /Size 7 /Root 1 0 R /Info 6 0 R >>\nstartxref\n${file.length}\n%%EOF`;
  return Buffer.from(`${file}xref\n0 7\n0000000000 65535 f \n${offsets.join('')}${trailer}`, 'latin1');
}

/** Its font is not embedded, so it can be read only with the character maps. */
export function chinesePdf(text) {
  const descriptor = '<< /Type /FontDescriptor /FontName /STSong-Light /Flags 4 >>';
  const info = '<< /Registry (Adobe) /Ordering (GB1) /Supplement 4 >>';
  const font = `<< /Type /Font /Subtype /CIDFontType0 /BaseFont /STSong-Light /CIDSystemInfo ${info} /FontDescriptor ${descriptor} >>`;
  return pdf(
    '/Font << /F 5 0 R >>',
    `BT /F 20 Tf 20 70 Td <${Buffer.from(text, 'utf16le').swap16().toString('hex')}> Tj ET`,
    `<< /Type /Font /Subtype /Type0 /BaseFont /STSong-Light /Encoding /UniGB-UCS2-H /DescendantFonts [${font}] >>`,
  );
}

export function picture(text) {
  GlobalFonts.registerFromPath(join(ROOT, 'node_modules/pdfjs-dist/standard_fonts/LiberationSans-Regular.ttf'), 'Scan');
  const canvas = createCanvas(1200, 300);
  const pen = Object.assign(canvas.getContext('2d'), { fillStyle: 'white', font: '40px Scan' });
  pen.fillRect(0, 0, 1200, 300);
  pen.fillStyle = 'black';
  pen.fillText(text, 60, 160);
  return canvas.toBuffer('image/jpeg');
}

/** Two lines drawn in WenQuanYi Micro Hei, and kept as a file because few machines have a Chinese font. */
export const chinesePicture = () => readFileSync(join(ROOT, 'tests/web/chinese.jpg'));

export function scannedPdf(jpeg) {
  const image = '/Subtype /Image /Width 1200 /Height 300 /ColorSpace /DeviceRGB /BitsPerComponent 8 /Filter /DCTDecode';
  return pdf('/XObject << /I 5 0 R >>', '600 0 0 150 0 0 cm /I Do', stream(image, jpeg.toString('latin1')));
}
