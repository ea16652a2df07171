"""Writes Java's error kinds and topics."""

from common import NOTICE, Api

from .docs import constant, javadoc
from .models import accessor_doc, declared_type, reading


def exception_members(api: Api) -> list[str]:
    members = []
    for field in declared_type(api, "Failure")["fields"]:
        name = field["name"]
        # These are kind(), getMessage() and retryAfter().
        if name not in {"kind", "message", "retryAfterMs"}:
            java_type, call = reading(api, field)
            if java_type == "Long":
                java_type, call = "Integer", f'optionalInt("{name}")'
            members.append(f'{accessor_doc(api, field)}public {java_type} {name}() {{ return only("{name}").{call}; }}')
    kinds = ",\n".join(javadoc(api, kind["doc"]) + constant(kind["name"]) for kind in api["errorKinds"])
    return [
        *members,
        f"""/** What went wrong, in terms that stay the same from release to release. */
        public enum Kind {{ {kinds};

          /** {{@return the name that every language uses, such as {{@code legacy_session_required}}}} */
          @Override public String toString() {{ return name().toLowerCase(Locale.ROOT); }}
        }}""",
    ]


def topic_file(api: Api) -> str:
    topics = ",\n".join(
        f'{javadoc(api, topic["doc"])}{constant(topic["name"])}("{topic["name"]}", {str(topic["auth"]).lower()})'
        for topic in api["topics"]
    )
    return f"""// {NOTICE}

    package dev.mcpdual.internal;

    /** What the core can ask its host. */
    public enum Topic {{ {topics};

      final String coreName;

      /** Whether a handler's failure is sent to the core, instead of cancelling the call. */
      final boolean isAuth;

      Topic(String coreName, boolean isAuth) {{ this.coreName = coreName; this.isAuth = isAuth; }}
    }}
    """
