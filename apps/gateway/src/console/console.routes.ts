import { readFile } from 'node:fs/promises';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance } from 'fastify';

const FILES = [
  ['/', 'index.html', 'text/html'],
  ['/console/main.js', 'main.js', 'text/javascript'],
  ['/console/main.css', 'main.css', 'text/css'],
  ['/console/icon.svg', 'icon.svg', 'image/svg+xml'],
] as const;

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    ...['script', 'style', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
    ...['base-uri', 'form-action', 'frame-ancestors', 'trusted-types'].map((directive) => `${directive} 'none'`),
    "require-trusted-types-for 'script'",
  ].join('; '),
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-cache',
};

/** Serves the built console. Its files are read per request, so a gateway that nobody looks at holds none of them. */
@Injectable()
export class ConsoleRoutes implements OnModuleInit {
  constructor(private readonly adapterHost: HttpAdapterHost) {}

  onModuleInit(): void {
    const fastify = this.adapterHost.httpAdapter.getInstance<FastifyInstance>();
    for (const [path, file, type] of FILES) {
      fastify.get(path, async (_request, reply) => {
        const bytes = await readFile(new URL(`../../../console/${file}`, import.meta.url));
        return reply.headers(HEADERS).type(`${type}; charset=utf-8`).send(bytes);
      });
    }
  }
}
