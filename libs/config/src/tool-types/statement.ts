export type SqlDialect = 'postgres' | 'mysql';

/** Comments and quoted text, in which a question mark is not a placeholder, and then question marks. */
const TOKENS: Record<SqlDialect, RegExp> = {
  postgres:
    /--.*|\/\*[^]*?\*\/|\b[eE]'(?:[^'\\]|\\[^]|'')*'|'[^']*'|"[^"]*"|(?<![\w$])(\$(?:[A-Za-z_]\w*)?\$)[^]*?\1|\?\??/g,
  mysql: /(?:--\s|#).*|\/\*[^]*?\*\/|'(?:[^'\\]|\\[^])*'|"(?:[^"\\]|\\[^])*"|`[^`]*`|\?/g,
};

/** The statement as its server wants it. For PostgreSQL, `?` becomes `$n`, and `??` the operator `?`. */
export function bindStatement(statement: string, dialect: SqlDialect): { text: string; count: number } {
  let count = 0;
  const text = statement.replace(TOKENS[dialect], (token) => {
    if (token !== '?') return token === '??' ? '?' : token;
    count++;
    return dialect === 'postgres' ? `$${count}` : token;
  });
  return { text, count };
}

/** A wrong yes costs no data: a read runs in a read-only transaction. */
export function isSelect(statement: string): boolean {
  const bare = statement.replace(TOKENS.postgres, ' ');
  return /^[\s(]*(select|with)\b/i.test(bare) && !/\b(insert|update|delete|merge|into)\b/i.test(bare);
}
