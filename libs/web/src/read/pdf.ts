import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { PDFDocumentProxy, PDFPageProxy } from 'pdfjs-dist';
import { optional, WebError } from '../error.js';
import { recognise } from './ocr.js';
import { plainContent } from './text.js';
import type { Content, Input } from './types.js';

const MAX_SCANNED_PAGES = 20;
/** The longer side of a page as it is drawn for OCR: about 200 dpi for A4. */
const SCAN_PIXELS = 2400;
const MAX_IMAGE_PIXELS = 64 * 2 ** 20;

interface CanvasFactory {
  create(width: number, height: number): { canvas: { toBuffer(type: 'image/png'): Buffer } };
}

async function draw(pdf: PDFDocumentProxy, page: PDFPageProxy): Promise<Buffer> {
  const { width, height } = page.getViewport({ scale: 1 });
  const viewport = page.getViewport({ scale: SCAN_PIXELS / Math.max(width, height) });
  const { canvas } = (pdf.canvasFactory as CanvasFactory).create(Math.ceil(viewport.width), Math.ceil(viewport.height));
  await page.render({ canvas, viewport }).promise;
  return canvas.toBuffer('image/png');
}

/** Pages without text are scans, which go through OCR where that is on. */
export async function readPdf({ bytes, ocrLanguages }: Input): Promise<{ content: Content; scans: number }> {
  const pdfjs = await optional(import('pdfjs-dist/legacy/build/pdf.mjs'), 'Reading a PDF', 'pdfjs-dist@5.6');
  const folder = dirname(createRequire(import.meta.url).resolve('pdfjs-dist/package.json'));
  const task = pdfjs.getDocument({
    data: new Uint8Array(bytes),
    // Without these maps, Chinese text comes out empty.
    cMapUrl: join(folder, 'cmaps/'),
    standardFontDataUrl: join(folder, 'standard_fonts/'),
    wasmUrl: join(folder, 'wasm/'),
    maxImageSize: MAX_IMAGE_PIXELS,
    isEvalSupported: false,
    verbosity: 0,
  });
  try {
    const pdf = await task.promise;
    const pages: string[] = [];
    let scans = 0;
    for (let number = 1; number <= pdf.numPages; number++) {
      const page = await pdf.getPage(number);
      const { items } = await page.getTextContent();
      let text = items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join('');
      if (!text.trim() && ++scans && ocrLanguages) {
        if (scans > MAX_SCANNED_PAGES)
          throw new WebError('PAGE_TOO_LARGE', `Over ${MAX_SCANNED_PAGES} pages are scans.`);
        text = await recognise(await draw(pdf, page), ocrLanguages);
      }
      pages.push(text.trim());
      page.cleanup();
    }
    const info = (await pdf.getMetadata()).info as Record<string, string | undefined>;
    const content = {
      ...plainContent(pages.filter(Boolean).join('\n\n')),
      title: info.Title || null,
      author: info.Author || null,
      publishedAt: pdfjs.PDFDateString.toDateObject(info.CreationDate ?? '')?.toJSON() ?? null,
      tags: info.Keywords?.split(/[,;，；]/).flatMap((tag) => tag.trim() || []) ?? [],
    };
    return { content, scans };
  } finally {
    await task.destroy();
  }
}
