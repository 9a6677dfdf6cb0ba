import { PLATFORM_SECRETS, secretNames, triggerSecretNames, type Project } from '#config';

/** The variables that no executor may see. */
export function hiddenVariables({ tools, settings }: Project): string[] {
  return [...secretNames(tools), ...triggerSecretNames(settings.triggers), ...PLATFORM_SECRETS, 'REACH_API_KEY'];
}
