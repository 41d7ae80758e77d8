about: "The service ran the job's image by its digest. The job is left behind all the same."
settings: {Repair: '*', Pipelines: ci}
steps:
  - push: ['111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v1', '111122223333.dkr.ecr.us-east-1.amazonaws.com/api@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa']
  - wait: 1m
  - by: infra/terraform
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: '111122223333.dkr.ecr.us-east-1.amazonaws.com/api@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa', memory: 256}]}
  - by: infra/terraform
    CreateService: {cluster: prod, serviceName: api, taskDefinition: 'api:1', desiredCount: 2}
  - wait: 10m
  - by: infra/terraform
    RegisterTaskDefinition: {family: cron, containerDefinitions: [{name: app, image: '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v1', memory: 256}]}
  - by: infra/terraform
    PutRule: {Name: nightly, ScheduleExpression: rate(1 day), State: ENABLED}
  - by: infra/terraform
    PutTargets: {Rule: nightly, Targets: [{Id: t, Arn: 'arn:aws:ecs:us-east-1:111122223333:cluster/prod', RoleArn: 'arn:aws:iam::111122223333:role/runner', EcsParameters: {TaskDefinitionArn: 'arn:aws:ecs:us-east-1:111122223333:task-definition/cron:1'}}]}
  - push: ['111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v2']
  - wait: 1m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v2', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:2'}
  - wait: 10m
  - push: ['111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v3']
  - wait: 1m
  - by: ci/aws-cli
    RegisterTaskDefinition: {family: api, containerDefinitions: [{name: app, image: '111122223333.dkr.ecr.us-east-1.amazonaws.com/api:v3', memory: 256}]}
  - by: ci/aws-cli
    UpdateService: {cluster: prod, service: api, taskDefinition: 'api:3'}
  - wait: 10m
  - wait: 26h
expect:
  findings:
    - {kind: left-behind, subject: 'rule:nightly', state: open}
