about: "A stack's revert fails before it deploys, and is tried again. The word that failed was withdrawn, so the revert stands."
settings: {Repair: '*', Pipelines: ci}
steps:
  - stack: api
    status: CREATE_IN_PROGRESS
    services: [prod/api]
  - by: stacks/cloudformation
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v1', memory: 256}]}
  - by: stacks/cloudformation
    CreateService: {cluster: prod, serviceName: api, taskDefinition: api, desiredCount: 2}
  - wait: 10m
  - stack: api
    status: CREATE_COMPLETE
    services: [prod/api]
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v3', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
  - stack: api
    status: UPDATE_IN_PROGRESS
    services: [prod/api]
  - by: stacks/cloudformation
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256}]}
  - wait: 1m
  - stack: api
    status: UPDATE_ROLLBACK_IN_PROGRESS
    services: [prod/api]
  - wait: 1m
  - by: stacks/cloudformation
    DeregisterTaskDefinition: {taskDefinition: 'api:4'}
  - stack: api
    status: UPDATE_ROLLBACK_COMPLETE
    services: [prod/api]
  - wait: 10m
  - stack: api
    status: UPDATE_IN_PROGRESS
    services: [prod/api]
  - by: stacks/cloudformation
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: 'api:v2', memory: 256}]}
  - by: stacks/cloudformation
    UpdateService: {cluster: prod, service: api, taskDefinition: api}
  - wait: 10m
  - stack: api
    status: UPDATE_COMPLETE
    services: [prod/api]
expect:
  findings:
    - {kind: noop}
    - {kind: stale-image, repair: may-be-meant}
  subjects: {prod/api: {images: ['api:v2']}}
