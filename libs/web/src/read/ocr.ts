import { execFile } from 'node:child_process';
import { WebError } from '../error.js';

const TIME_LIMIT_MS = 60_000;
const SPACE_IN_CHINESE = /(?<=[\p{Script=Han}，。；：、！？]) +(?=[\p{Script=Han}，。；：、！？])/gu;

/** The text in an image, by the tesseract program. It takes anything that is no image for a list of files to open. */
export function recognise(image: Uint8Array, languages: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const { PATH, TESSDATA_PREFIX } = process.env;
    const options = { timeout: TIME_LIMIT_MS, env: { PATH, TESSDATA_PREFIX, OMP_THREAD_LIMIT: '1' } };
    const child = execFile('tesseract', ['stdin', 'stdout', '-l', languages], options, (error, stdout, stderr) => {
      const absent = /Failed loading language '(\w+)'/.exec(stderr)?.[1];
      if (absent || error?.code === 'ENOENT') {
        const name = `tesseract-ocr${absent ? `-${absent.replaceAll('_', '-')}` : ''}`;
        reject(new WebError('NOT_INSTALLED', `OCR needs ${name}. Run: apt-get install ${name}`));
      } else if (error) reject(new WebError('UNREADABLE', `OCR failed: ${stderr.trim() || error.message}`));
      else resolve(stdout.replace(SPACE_IN_CHINESE, '').trim());
    });
    // The exit status says why it stopped reading.
    child.stdin!.on('error', () => undefined).end(image);
  });
}
