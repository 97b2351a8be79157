# Generated from operator/belfry/model by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: projects.belfry.dev
spec:
  group: belfry.dev
  scope: Namespaced
  names:
    kind: Project
    singular: project
    plural: projects
    shortNames:
    - bproj
    categories:
    - belfry
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: Says where and as whom turns run. Writing one is as strong as creating a pod.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              credentials:
                properties:
                  secretName:
                    description: 'A Secret in this namespace with the key ANTHROPIC_API_KEY and, optionally, ANTHROPIC_BASE_URL.
                      Default: belfry-model.'
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                type: object
                description: How runs reach the model.
              timeZone:
                description: 'The IANA time zone of triggers that name none. Default: UTC.'
                maxLength: 256
                type: string
              keeper:
                properties:
                  model:
                    description: 'The model of triggers that name none. Empty: the agent runtime''s default.'
                    maxLength: 256
                    type: string
                  tools:
                    items:
                      maxLength: 256
                      type: string
                    maxItems: 256
                    type: array
                    description: 'The tools of a schedule that lists none, and the most that any trigger may list. Default:
                      all built-in tools.'
                type: object
                description: The defaults and the ceiling for the project's triggers.
              limits:
                properties:
                  maxConcurrentRuns:
                    description: 'Fires wait while this many runs of the project are going. Default: 10.'
                    maximum: 100000
                    minimum: 1
                    type: integer
                  allowCron:
                    description: 'With false, cron and interval schedules are refused, and only runAt is left. Default: true.'
                    type: boolean
                  allowBypassPermissions:
                    description: 'Whether triggers may use the permission mode bypassPermissions. Default: false.'
                    type: boolean
                type: object
                description: What the project's triggers may do together.
              inboxes:
                additionalProperties:
                  properties:
                    persistentVolumeClaim:
                      description: The volume that holds the inbox.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    dir:
                      description: Where the volume is mounted. A maiden channel file with this dir is a channel on this inbox.
                      maxLength: 256
                      type: string
                    tools:
                      description: The tools of a channel that comes from a maiden file, which names none.
                      items:
                        maxLength: 256
                        type: string
                      maxItems: 256
                      type: array
                  required:
                  - persistentVolumeClaim
                  - dir
                  type: object
                description: The folders that channels may watch, by name.
                maxProperties: 64
                type: object
            type: object
            description: Credentials, defaults and limits.
        type: object
