import kafkajs from 'kafkajs';
import { documentedTable } from './support.js';

const { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ResourcePatternTypes } = kafkajs;
const { CREATE, DELETE, DESCRIBE, READ, WRITE } = AclOperationTypes;
const { GROUP, TOPIC } = AclResourceTypes;

const COLUMNS = {
  Write: [TOPIC, WRITE, CREATE],
  Read: [TOPIC, READ, CREATE],
  Delete: [TOPIC, DELETE],
  'Read group': [GROUP, READ],
  'Describe group': [GROUP, DESCRIBE],
};

export const aclOf = (user: string, resourceType: number, name: string, operation: number) => ({
  principal: `User:${user}`,
  host: '*',
  permissionType: AclPermissionTypes.ALLOW,
  operation,
  resourceType,
  resourceName: name.replace(/\*$/, ''),
  resourcePatternType: name.endsWith('*') ? ResourcePatternTypes.PREFIXED : ResourcePatternTypes.LITERAL,
});

/** The ACLs of a row in the manual's table. */
export function documentedAcls(row: string, user = row) {
  const cells = documentedTable('| Login |').find(({ Login }) => Login === row)!;
  return Object.entries(COLUMNS).flatMap(([column, [type, ...operations]]) =>
    [...(cells[column] ?? '').matchAll(/`(.+?)`/g)].flatMap(([, name]) =>
      operations.map((operation) => aclOf(user, type!, `reach.${name}`, operation)),
    ),
  );
}
