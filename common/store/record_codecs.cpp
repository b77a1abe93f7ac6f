#include "common/store/job_store.h"
#include "common/store/record_mappings.h"

namespace tercet {

TERCET_CODEC(Control);
TERCET_CODEC(Event);
TERCET_CODEC(Enrolment);
TERCET_CODEC(GridCredential);
TERCET_CODEC(Job);
TERCET_CODEC(MemberSite);
TERCET_CODEC(PastRun);
TERCET_CODEC(NodeShape);
TERCET_CODEC(SiteChoice);
TERCET_CODEC(SiteOffer);
TERCET_CODEC(StepAccount);
TERCET_CODEC(Submission);
TERCET_CODEC(Workflow);

std::optional<Caption> caption_in(std::string_view record) {
    return with_root<wire::Submission>(record, [](auto root) -> std::optional<Caption> {
        const auto spec = root.getSpec();
        if (spec.hasArray() || spec.getBegin() != -1 || spec.getType() != wire::JobType::JOB)
            return std::nullopt;
        Caption caption{JobId{root.getId()}};
        mapping::read(caption.name, spec.getName());
        mapping::read(caption.user, root.getOwner().getName());
        mapping::read(caption.site, root.getSite());
        return caption;
    });
}

}  // namespace tercet
