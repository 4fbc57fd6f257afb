#include "base/pause.h"
#include "base/text.h"
#include "controller/archive/history.h"
#include "controller/archive/net_changes.h"
#include "controller/rpc/services.h"
#include "controller/store/history_tables.h"
#include "controller/web/pages.h"
#include "proto/history.grpc.pb.h"

namespace bench {
namespace {

using grpc::ServerContext;
using history_record::Bisection;

constexpr size_t kMaxNoteBytes = 4000;

template <typename Reply>
absl::Status Give(absl::StatusOr<Reply> answer, Reply* reply) {
  ASSIGN_OR_RETURN(*reply, std::move(answer));
  return absl::OkStatus();
}

class HistoryService final : public history_record::History::Service {
 public:
  explicit HistoryService(Gate& gate) : gate_(gate), context_(gate.context()) {}

  grpc::Status StartBisection(ServerContext* call, const history_record::BisectRequest* request,
                              Bisection* reply) override {
    return gate_.ServeOperator(call, [&](const Cancelled& cancelled) {
      RETURN_IF_ERROR(context_.CheckWantedRunner(request->submission().runner()));
      return Give(context_.bisector.Start(*request, cancelled), reply);
    });
  }

  grpc::Status GetBisection(ServerContext* call, const history_record::Id* id,
                            Bisection* reply) override {
    return gate_.ServeOperator(call, [&](const Cancelled& /*cancelled*/) {
      return Give(context_.bisector.Find(id->id()), reply);
    });
  }

  grpc::Status CancelBisection(ServerContext* call, const history_record::Id* id,
                               Bisection* reply) override {
    return gate_.ServeOperator(call, [&](const Cancelled& /*cancelled*/) {
      return Give(context_.bisector.Cancel(id->id()), reply);
    });
  }

  grpc::Status ListChanges(ServerContext* call, const history_record::ChangesRequest* request,
                           history_record::ChangeListing* reply) override {
    return gate_.ServeOperator(call, [&](const Cancelled& cancelled) {
      return Give(archive::ListChanges(context_.dataset, *request, cancelled), reply);
    });
  }

  grpc::Status GetMoves(ServerContext* call, const history_record::NetChangesRequest* request,
                        history_record::NetChanges* reply) override {
    return gate_.ServeOperator(call, [&](const Cancelled& cancelled) {
      std::string project;
      if (request->has_project()) {
        ASSIGN_OR_RETURN(project, context_.submitter.Refresh(request->project(), cancelled));
      }
      return Give(archive::ReadNetChanges(context_.dataset, context_.submitter.branches(), project,
                                          *request, cancelled, context_.submitter.projects()),
                  reply);
    });
  }

  grpc::Status Expect(ServerContext* call, const history_record::Expectation* request,
                      history_record::Change* reply) override {
    return gate_.ServeOperator(call, [&](const Cancelled& /*cancelled*/) {
      if (request->note().size() > kMaxNoteBytes)
        return BadInput("a note may have up to {} bytes.", kMaxNoteBytes);
      return context_.store.Transact([&](Tables& tables) {
        auto change = HistoryTables(tables).FindChange(request->change());
        if (!change)
          return BadInput("there is no change {}. `benchctl changes` lists them.",
                          request->change());
        request->note().empty() ? change->clear_expected()
                                : change->set_expected(Printable(request->note()));
        HistoryTables(tables).PutChange(*reply = *change);
        return absl::OkStatus();
      });
    });
  }

  grpc::Status ServePages(ServerContext* call, const history_record::PagesRequest* request,
                          grpc::ServerWriter<v1::Nothing>* writer) override {
    return gate_.ServeOperator(call, [&](const Cancelled& cancelled) {
      if (context_.is_shared())
        return BadInput(
            "a shared controller serves its pages itself, at `http` in controller.yaml.");
      const PageSources sources{context_.dataset, context_.maintenance, context_.queue,
                                context_.submitter, nullptr};
      ASSIGN_OR_RETURN(const auto server, HttpServer::Start({request->host(), request->port()},
                                                            PageRoutes(sources, {})));
      writer->Write({});
      return Pause(std::numeric_limits<double>::infinity(), cancelled);
    });
  }

 private:
  Gate& gate_;
  const ServiceContext& context_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeHistoryService(Gate& gate) {
  return std::make_unique<HistoryService>(gate);
}

}  // namespace bench
